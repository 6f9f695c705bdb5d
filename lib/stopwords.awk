# stopwords.awk: keeps the "COUNT WORD" lines whose word is not listed. See stopwords.sh.
BEGIN            { while ((getline word < ENVIRON["LIST"]) > 0) listed[word] = 1 }
!($2 in listed)  { print }
