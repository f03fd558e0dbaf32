// The value that moves with a key. If keys have values, define VALUE_WORD and VALUE_WORDS: a value is that
// many words of that type, and the sort is stable.

#ifdef VALUE_WORD
typedef struct {
    VALUE_WORD words[VALUE_WORDS];
} Value;
#define HAS_VALUES true
#define WITH_VALUES(statement) statement
#else
typedef uchar Value;
#define HAS_VALUES false
#define WITH_VALUES(statement)
#endif
