/* User-Level Failure Mitigation, as Open MPI 5 has it. It is no part of MPI 5.0 or its ABI. */
#ifndef CONVENE_CHAPTERS_FAULTS_H
#define CONVENE_CHAPTERS_FAULTS_H

/* Macros, since programs ask whether they are defined. The numbers are MPICH's. */
#define MPIX_ERR_PROC_FAILED 101
#define MPIX_ERR_PROC_FAILED_PENDING 102
#define MPIX_ERR_REVOKED 103
#define MPI_ERR_PROC_FAILED MPIX_ERR_PROC_FAILED
#define MPI_ERR_PROC_FAILED_PENDING MPIX_ERR_PROC_FAILED_PENDING
#define MPI_ERR_REVOKED MPIX_ERR_REVOKED

/* An attribute of every communicator, which is 1. */
#define MPIX_FT 599
#define MPI_FT MPIX_FT

#define CONVENE_MPIX(name, parameters) \
    int MPIX_##name parameters;        \
    int PMPIX_##name parameters

CONVENE_MPIX(Comm_revoke, (MPI_Comm comm));
CONVENE_MPIX(Comm_is_revoked, (MPI_Comm comm, int *flag));
CONVENE_MPIX(Comm_shrink, (MPI_Comm comm, MPI_Comm *newcomm));
CONVENE_MPIX(Comm_ishrink, (MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request));
CONVENE_MPIX(Comm_agree, (MPI_Comm comm, int *flag));
CONVENE_MPIX(Comm_iagree, (MPI_Comm comm, int *flag, MPI_Request *request));
CONVENE_MPIX(Comm_get_failed, (MPI_Comm comm, MPI_Group *failed));
CONVENE_MPIX(Comm_ack_failed, (MPI_Comm comm, int num_to_ack, int *num_acked));

/* The older forms of the last two. */
CONVENE_MPIX(Comm_failure_ack, (MPI_Comm comm));
CONVENE_MPIX(Comm_failure_get_acked, (MPI_Comm comm, MPI_Group *failed));

#endif
