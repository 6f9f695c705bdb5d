# words.awk: one word a line in, "COUNT WORD" out. Unlike sort | uniq -c, it holds each word once.
!counts[$0]++  { order[++total] = $0 "" }
END            { for (i = 1; i <= total; i++) if (order[i] != "") print counts[order[i]], order[i] }
