// The copies and fills that the code generator calls. None calls another function, so after a fault in one
// the return address still gives the user's line.
#include <stddef.h>
#include <stdint.h>

typedef uint32_t __attribute__((may_alias)) Word;

__attribute__((always_inline)) static inline void copy_upwards(char* to, const char* from, size_t bytes) {
  const char* const end = from + bytes;
  if (((uintptr_t)to | (uintptr_t)from) % 4 == 0) {
    for (const char* last = end - bytes % 4; from != last; to += 4, from += 4)
      *(Word*)to = *(const Word*)from;
  }
  while (from != end) *to++ = *from++;
}

void* memcpy(void* to, const void* from, size_t bytes) {
  copy_upwards(to, from, bytes);
  return to;
}

void* memmove(void* to, const void* from, size_t bytes) {
  if ((uintptr_t)to - (uintptr_t)from >= bytes) {
    copy_upwards(to, from, bytes);
  } else {
    while (bytes-- > 0) ((char*)to)[bytes] = ((const char*)from)[bytes];
  }
  return to;
}

void* memset(void* start, int value, size_t bytes) {
  char* to = start;
  char* const end = to + bytes;
  if ((uintptr_t)to % 4 == 0) {
    for (const char* last = end - bytes % 4; to != last; to += 4) *(Word*)to = (uint8_t)value * 0x01010101U;
  }
  while (to != end) *to++ = (char)value;
  return start;
}
