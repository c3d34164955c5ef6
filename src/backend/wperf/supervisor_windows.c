/* countwise-wperf.exe COMMAND...
   Runs wperf.exe in this program's console, and gives it Ctrl-C when standard input ends. Ctrl-C reaches a
   whole console, so the program that is being counted cannot send it itself. */
#include <windows.h>

enum { CANNOT_RUN = 126, PATIENCE_MS = 60000 };

static BOOL WINAPI ignore_event(DWORD event) {
  (void)event;
  return TRUE;
}

static DWORD WINAPI interrupt_at_end_of_input(void* child) {
  char byte = 0;
  DWORD bytes = 0;
  while (ReadFile(GetStdHandle(STD_INPUT_HANDLE), &byte, 1, &bytes, NULL) && bytes > 0) continue;
  GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
  if (WaitForSingleObject(child, PATIENCE_MS) != WAIT_OBJECT_0) TerminateProcess(child, CANNOT_RUN);
  return 0;
}

int main(void) {
  wchar_t* const command = wcschr(GetCommandLineW(), L'"');
  /* An order to ignore Ctrl-C would be inherited. A handler is not. */
  SetConsoleCtrlHandler(NULL, FALSE);
  SetConsoleCtrlHandler(ignore_event, TRUE);
  HANDLE const job = CreateJobObjectW(NULL, NULL);
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                     JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
  SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
  STARTUPINFOW start = {.cb = sizeof start,
                        .dwFlags = STARTF_USESTDHANDLES,
                        .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                        .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
  PROCESS_INFORMATION child;
  if (command == NULL ||
      !CreateProcessW(NULL, command, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL, NULL, &start, &child))
    return CANNOT_RUN;
  AssignProcessToJobObject(job, child.hProcess);
  ResumeThread(child.hThread);
  CreateThread(NULL, 0, interrupt_at_end_of_input, child.hProcess, 0, NULL);
  DWORD status = CANNOT_RUN;
  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &status);
  return (int)status;
}
