/* holder FILE keeps others from changing, moving or deleting FILE, until its input ends. */
#include <stdio.h>
#include <windows.h>

int main(int count, char** words) {
  if (count != 2) return 2;
  if (CreateFileA(words[1], GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL) ==
      INVALID_HANDLE_VALUE)
    return 1;
  puts("holding");
  fflush(stdout);
  getchar();
  return 0;
}
