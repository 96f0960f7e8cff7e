/* Derived datatypes and packing. */
#ifndef CONVENE_CHAPTERS_DATATYPES_H
#define CONVENE_CHAPTERS_DATATYPES_H

/* MPI_name and MPI_name_c. `list` gives the parameters from the types of a count and of a number of
 * bytes, which in this chapter both widen to MPI_Count. */
#define CONVENE_MPI_SIZED(name, list)         \
    CONVENE_MPI(name, (list(int, MPI_Aint))); \
    CONVENE_MPI(name##_c, (list(MPI_Count, MPI_Count)))

/* Constructors */

#define CONVENE_MPI_OLD_AND_NEW MPI_Datatype oldtype, MPI_Datatype *newtype
#define CONVENE_MPI_CONTIGUOUS(Count, Bytes) Count count, CONVENE_MPI_OLD_AND_NEW
#define CONVENE_MPI_HVECTOR(Count, Bytes) \
    Count count, Count blocklength, Bytes stride, CONVENE_MPI_OLD_AND_NEW
#define CONVENE_MPI_VECTOR(Count, Bytes) CONVENE_MPI_HVECTOR(Count, Count)
#define CONVENE_MPI_HINDEXED(Count, Bytes) \
    Count count, const Count blocklengths[], const Bytes displacements[], CONVENE_MPI_OLD_AND_NEW
#define CONVENE_MPI_INDEXED(Count, Bytes) CONVENE_MPI_HINDEXED(Count, Count)
#define CONVENE_MPI_HINDEXED_BLOCK(Count, Bytes) \
    Count count, Count blocklength, const Bytes displacements[], CONVENE_MPI_OLD_AND_NEW
#define CONVENE_MPI_INDEXED_BLOCK(Count, Bytes) CONVENE_MPI_HINDEXED_BLOCK(Count, Count)
#define CONVENE_MPI_STRUCT(Count, Bytes)                                  \
    Count count, const Count blocklengths[], const Bytes displacements[], \
        const MPI_Datatype types[], MPI_Datatype *newtype
#define CONVENE_MPI_SUBARRAY(Count, Bytes)                                                   \
    int ndims, const Count sizes[], const Count subsizes[], const Count starts[], int order, \
        CONVENE_MPI_OLD_AND_NEW
#define CONVENE_MPI_DARRAY(Count, Bytes)                                                          \
    int size, int rank, int ndims, const Count gsizes[], const int distribs[], const int dargs[], \
        const int psizes[], int order, CONVENE_MPI_OLD_AND_NEW
#define CONVENE_MPI_RESIZED(Count, Bytes) \
    MPI_Datatype oldtype, Bytes lb, Bytes extent, MPI_Datatype *newtype
CONVENE_MPI_SIZED(Type_contiguous, CONVENE_MPI_CONTIGUOUS);
CONVENE_MPI_SIZED(Type_vector, CONVENE_MPI_VECTOR);
CONVENE_MPI_SIZED(Type_create_hvector, CONVENE_MPI_HVECTOR);
CONVENE_MPI_SIZED(Type_indexed, CONVENE_MPI_INDEXED);
CONVENE_MPI_SIZED(Type_create_hindexed, CONVENE_MPI_HINDEXED);
CONVENE_MPI_SIZED(Type_create_indexed_block, CONVENE_MPI_INDEXED_BLOCK);
CONVENE_MPI_SIZED(Type_create_hindexed_block, CONVENE_MPI_HINDEXED_BLOCK);
CONVENE_MPI_SIZED(Type_create_struct, CONVENE_MPI_STRUCT);
CONVENE_MPI_SIZED(Type_create_subarray, CONVENE_MPI_SUBARRAY);
CONVENE_MPI_SIZED(Type_create_darray, CONVENE_MPI_DARRAY);
CONVENE_MPI_SIZED(Type_create_resized, CONVENE_MPI_RESIZED);

CONVENE_MPI(Type_dup, (CONVENE_MPI_OLD_AND_NEW));
CONVENE_MPI(Type_commit, (MPI_Datatype * datatype));
CONVENE_MPI(Type_free, (MPI_Datatype * datatype));
CONVENE_MPI(Type_toint, (MPI_Datatype handle));
CONVENE_MPI_RETURNING(MPI_Datatype, Type_fromint, (int number));

/* Predefined types, chosen by their properties */

CONVENE_MPI(Type_get_value_index,
            (MPI_Datatype value_type, MPI_Datatype index_type, MPI_Datatype *pair_type));
CONVENE_MPI(Type_match_size, (int typeclass, int size, MPI_Datatype *datatype));
CONVENE_MPI(Type_create_f90_integer, (int r, MPI_Datatype *newtype));
CONVENE_MPI(Type_create_f90_real, (int p, int r, MPI_Datatype *newtype));
CONVENE_MPI(Type_create_f90_complex, (int p, int r, MPI_Datatype *newtype));

/* Sizes, bounds and addresses */

#define CONVENE_MPI_TYPE_SIZE(Count, Bytes) MPI_Datatype datatype, Count *size
#define CONVENE_MPI_TYPE_BOUNDS(Count, Bytes) MPI_Datatype datatype, Bytes *lb, Bytes *extent
#define CONVENE_MPI_MEASURE(name, list) \
    CONVENE_MPI_SIZED(name, list);      \
    CONVENE_MPI(name##_x, (list(MPI_Count, MPI_Count)))
CONVENE_MPI_MEASURE(Type_size, CONVENE_MPI_TYPE_SIZE);
CONVENE_MPI_MEASURE(Type_get_extent, CONVENE_MPI_TYPE_BOUNDS);
CONVENE_MPI_MEASURE(Type_get_true_extent, CONVENE_MPI_TYPE_BOUNDS);

CONVENE_MPI(Get_address, (const void *location, MPI_Aint *address));
CONVENE_MPI_RETURNING(MPI_Aint, Aint_add, (MPI_Aint base, MPI_Aint disp));
CONVENE_MPI_RETURNING(MPI_Aint, Aint_diff, (MPI_Aint addr1, MPI_Aint addr2));

/* Decoding */

CONVENE_MPI(Type_get_envelope, (MPI_Datatype datatype, int *num_integers, int *num_addresses,
                                int *num_datatypes, int *combiner));
CONVENE_MPI(Type_get_envelope_c,
            (MPI_Datatype datatype, MPI_Count *num_integers, MPI_Count *num_addresses,
             MPI_Count *num_large_counts, MPI_Count *num_datatypes, int *combiner));
CONVENE_MPI(Type_get_contents,
            (MPI_Datatype datatype, int max_integers, int max_addresses, int max_datatypes,
             int integers[], MPI_Aint addresses[], MPI_Datatype datatypes[]));
CONVENE_MPI(Type_get_contents_c,
            (MPI_Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses,
             MPI_Count max_large_counts, MPI_Count max_datatypes, int integers[],
             MPI_Aint addresses[], MPI_Count large_counts[], MPI_Datatype datatypes[]));

/* Packing */

#define CONVENE_MPI_PACK_FROM(Count, Bytes)                                               \
    const void *inbuf, Count incount, MPI_Datatype datatype, void *outbuf, Bytes outsize, \
        Bytes *position
#define CONVENE_MPI_UNPACK_TO(Count, Bytes)                                         \
    const void *inbuf, Bytes insize, Bytes *position, void *outbuf, Count outcount, \
        MPI_Datatype datatype
#define CONVENE_MPI_PACK(Count, Bytes) CONVENE_MPI_PACK_FROM(Count, Count), MPI_Comm comm
#define CONVENE_MPI_UNPACK(Count, Bytes) CONVENE_MPI_UNPACK_TO(Count, Count), MPI_Comm comm
#define CONVENE_MPI_PACK_SIZE(Count, Bytes) \
    Count incount, MPI_Datatype datatype, MPI_Comm comm, Count *size
CONVENE_MPI_COUNTED(Pack, CONVENE_MPI_PACK, );
CONVENE_MPI_COUNTED(Unpack, CONVENE_MPI_UNPACK, CONVENE_MPI_TYPED(4, 6));
CONVENE_MPI_COUNTED(Pack_size, CONVENE_MPI_PACK_SIZE, );

#define CONVENE_MPI_PACK_EXTERNAL(Count, Bytes) \
    const char *datarep, CONVENE_MPI_PACK_FROM(Count, Bytes)
#define CONVENE_MPI_UNPACK_EXTERNAL(Count, Bytes) \
    const char *datarep, CONVENE_MPI_UNPACK_TO(Count, Bytes)
#define CONVENE_MPI_PACK_EXTERNAL_SIZE(Count, Bytes) \
    const char *datarep, Count incount, MPI_Datatype datatype, Bytes *size
CONVENE_MPI_SIZED(Pack_external, CONVENE_MPI_PACK_EXTERNAL);
CONVENE_MPI_SIZED(Unpack_external, CONVENE_MPI_UNPACK_EXTERNAL);
CONVENE_MPI_SIZED(Pack_external_size, CONVENE_MPI_PACK_EXTERNAL_SIZE);

#endif
