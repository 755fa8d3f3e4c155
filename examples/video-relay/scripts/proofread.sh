# proofread.sh DRAFT GLOSSARY WORDS
source scripts/lib/common.sh
check_utf8 "$2" "The glossary"
program proofread "$1" "$2" >"$3"
