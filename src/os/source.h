/* Where in the program's source a call was made. */
#ifndef CONVENE_OS_SOURCE_H
#define CONVENE_OS_SOURCE_H

/* For the call that returns to `site`: " at ring.c:12", or " in main()" without debugging
 * information, or "" if nothing is known. Equal texts have one address, and last as long as the
 * process. The first use loads libdw, so this is for reports. */
const char *source_of(const void *site);

#endif
