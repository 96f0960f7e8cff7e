/* Derived datatypes and packing. */
#ifndef CONVENE_CHAPTERS_DATATYPES_H
#define CONVENE_CHAPTERS_DATATYPES_H

#endif
