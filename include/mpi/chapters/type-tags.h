/* Tells Clang the C type behind a datatype, so that it warns of a buffer of another type. Datatypes
 * of one byte are left out, since programs use them for raw memory. */
#ifndef CONVENE_CHAPTERS_TYPE_TAGS_H
#define CONVENE_CHAPTERS_TYPE_TAGS_H

#ifdef __clang__

/* Clang wants the handle as a plain number. */
#define CONVENE_MPI_TAG(type, handle)         \
    static const int convene_mpi_tag_##handle \
        __attribute__((type_tag_for_datatype(convene_mpi, type), unused)) = handle

CONVENE_MPI_TAG(short, 0x208);
CONVENE_MPI_TAG(int, 0x209);
CONVENE_MPI_TAG(long, 0x20a);
CONVENE_MPI_TAG(long long, 0x20b);
CONVENE_MPI_TAG(unsigned short, 0x20c);
CONVENE_MPI_TAG(unsigned, 0x20d);
CONVENE_MPI_TAG(unsigned long, 0x20e);
CONVENE_MPI_TAG(unsigned long long, 0x20f);
CONVENE_MPI_TAG(float, 0x210);
CONVENE_MPI_TAG(double, 0x214);
CONVENE_MPI_TAG(long double, 0x220);
CONVENE_MPI_TAG(int16_t, 0x248);
CONVENE_MPI_TAG(int32_t, 0x250);
CONVENE_MPI_TAG(int64_t, 0x258);
CONVENE_MPI_TAG(uint16_t, 0x249);
CONVENE_MPI_TAG(uint32_t, 0x251);
CONVENE_MPI_TAG(uint64_t, 0x259);
CONVENE_MPI_TAG(MPI_Aint, 0x201);
CONVENE_MPI_TAG(MPI_Count, 0x202);
CONVENE_MPI_TAG(MPI_Offset, 0x203);

#endif

#endif
