# words.awk: one word a line in, "COUNT WORD" out, in no particular order.
# Unlike sort | uniq -c, it holds each word only once.
      { counts[$0]++ }
END   { for (word in counts) if (word != "") print counts[word], word }
