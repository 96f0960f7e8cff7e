/* Groups and communicators. */
#ifndef CONVENE_CHAPTERS_COMMUNICATORS_H
#define CONVENE_CHAPTERS_COMMUNICATORS_H

CONVENE_MPI(Group_size, (MPI_Group group, int *size));
CONVENE_MPI(Group_rank, (MPI_Group group, int *rank));
CONVENE_MPI(Group_translate_ranks,
            (MPI_Group from, int n, const int ranks[], MPI_Group to, int translated[]));
CONVENE_MPI(Group_compare, (MPI_Group first, MPI_Group second, int *result));
CONVENE_MPI(Group_union, (MPI_Group first, MPI_Group second, MPI_Group *newgroup));
CONVENE_MPI(Group_intersection, (MPI_Group first, MPI_Group second, MPI_Group *newgroup));
CONVENE_MPI(Group_difference, (MPI_Group first, MPI_Group second, MPI_Group *newgroup));
CONVENE_MPI(Group_incl, (MPI_Group group, int n, const int ranks[], MPI_Group *newgroup));
CONVENE_MPI(Group_excl, (MPI_Group group, int n, const int ranks[], MPI_Group *newgroup));
CONVENE_MPI(Group_range_incl, (MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup));
CONVENE_MPI(Group_range_excl, (MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup));
CONVENE_MPI(Group_free, (MPI_Group * group));
CONVENE_MPI_CONVERSIONS(Group);

CONVENE_MPI(Comm_size, (MPI_Comm comm, int *size));
CONVENE_MPI(Comm_rank, (MPI_Comm comm, int *rank));
CONVENE_MPI(Comm_group, (MPI_Comm comm, MPI_Group *group));
CONVENE_MPI(Comm_compare, (MPI_Comm first, MPI_Comm second, int *result));
CONVENE_MPI(Comm_set_info, (MPI_Comm comm, MPI_Info info));
CONVENE_MPI(Comm_get_info, (MPI_Comm comm, MPI_Info *info));
CONVENE_MPI(Comm_get_parent, (MPI_Comm * parent));
CONVENE_MPI(Comm_free, (MPI_Comm * comm));
CONVENE_MPI(Comm_disconnect, (MPI_Comm * comm));
CONVENE_MPI_CONVERSIONS(Comm);

CONVENE_MPI(Comm_dup, (MPI_Comm comm, MPI_Comm *newcomm));
CONVENE_MPI(Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm));
CONVENE_MPI(Comm_idup, (MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request));
CONVENE_MPI(Comm_idup_with_info,
            (MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm, MPI_Request *request));
CONVENE_MPI(Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm *newcomm));
CONVENE_MPI(Comm_split_type, (MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *newcomm));
CONVENE_MPI(Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm));
CONVENE_MPI(Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm));
CONVENE_MPI(Comm_create_from_group, (MPI_Group group, const char *stringtag, MPI_Info info,
                                     MPI_Errhandler errhandler, MPI_Comm *newcomm));

/* Intercommunicators */

CONVENE_MPI(Intercomm_create, (MPI_Comm local_comm, int local_leader, MPI_Comm peer_comm,
                               int remote_leader, int tag, MPI_Comm *newcomm));
CONVENE_MPI(Intercomm_create_from_groups,
            (MPI_Group local_group, int local_leader, MPI_Group remote_group, int remote_leader,
             const char *stringtag, MPI_Info info, MPI_Errhandler errhandler, MPI_Comm *newcomm));
CONVENE_MPI(Intercomm_merge, (MPI_Comm comm, int high, MPI_Comm *newcomm));
CONVENE_MPI(Comm_test_inter, (MPI_Comm comm, int *flag));
CONVENE_MPI(Comm_remote_size, (MPI_Comm comm, int *size));
CONVENE_MPI(Comm_remote_group, (MPI_Comm comm, MPI_Group *group));

#endif
