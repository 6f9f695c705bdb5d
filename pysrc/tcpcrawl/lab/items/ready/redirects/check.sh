#!/usr/bin/env bash
for word in '{{word5}}' '{{word6}}'; do
  grep -rqF "$word" . || { echo "no saved file holds $word" && exit 1; }
done
! grep -hs -e "{{word1}}" -e "{{word2}}" brokenurls.txt
