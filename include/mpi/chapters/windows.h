/* One-sided communication. */
#ifndef CONVENE_CHAPTERS_WINDOWS_H
#define CONVENE_CHAPTERS_WINDOWS_H

#endif
