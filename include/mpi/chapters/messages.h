/* Point-to-point messages, requests and statuses. */
#ifndef CONVENE_CHAPTERS_MESSAGES_H
#define CONVENE_CHAPTERS_MESSAGES_H

/* Sends: blocking, nonblocking and persistent in each mode */

#define CONVENE_MPI_SEND_FROM(Data, Count) \
    Data *buf, Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm
#define CONVENE_MPI_SEND(Count, Displ) CONVENE_MPI_SEND_FROM(const void, Count)
#define CONVENE_MPI_SENDS(name, nonblocking)                                           \
    CONVENE_MPI_COUNTED(name, CONVENE_MPI_SEND, );                                     \
    CONVENE_MPI_COUNTED_WITH(nonblocking, CONVENE_MPI_SEND, , MPI_Request *request);   \
    CONVENE_MPI_IF_WRITABLE(name, (CONVENE_MPI_SEND_FROM(void, int)))                  \
    CONVENE_MPI_IF_WRITABLE(nonblocking,                                               \
                            (CONVENE_MPI_SEND_FROM(void, int), MPI_Request * request)) \
    CONVENE_MPI_COUNTED_WITH(name##_init, CONVENE_MPI_SEND, , MPI_Request *request)

CONVENE_MPI_SENDS(Send, Isend);
CONVENE_MPI_SENDS(Ssend, Issend);
CONVENE_MPI_SENDS(Rsend, Irsend);
CONVENE_MPI_SENDS(Bsend, Ibsend);

#define CONVENE_MPI_ATTACH(Count, Displ) void *buffer, Count size
#define CONVENE_MPI_DETACH(Count, Displ) void *buffer_addr, Count *size
#define CONVENE_MPI_ATTACH_TO(Count, Displ) MPI_Comm comm, CONVENE_MPI_ATTACH(Count, Displ)
#define CONVENE_MPI_DETACH_FROM(Count, Displ) MPI_Comm comm, CONVENE_MPI_DETACH(Count, Displ)
CONVENE_MPI_COUNTED(Buffer_attach, CONVENE_MPI_ATTACH, );
CONVENE_MPI_COUNTED(Buffer_detach, CONVENE_MPI_DETACH, );
CONVENE_MPI(Buffer_flush, (void));
CONVENE_MPI(Buffer_iflush, (MPI_Request * request));
CONVENE_MPI_COUNTED(Comm_attach_buffer, CONVENE_MPI_ATTACH_TO, );
CONVENE_MPI_COUNTED(Comm_detach_buffer, CONVENE_MPI_DETACH_FROM, );
CONVENE_MPI(Comm_flush_buffer, (MPI_Comm comm));
CONVENE_MPI(Comm_iflush_buffer, (MPI_Comm comm, MPI_Request *request));

/* Receives */

#define CONVENE_MPI_RECEIVES(name, nonblocking, list, checks)         \
    CONVENE_MPI_COUNTED_WITH(name, list, checks, MPI_Status *status); \
    CONVENE_MPI_COUNTED_WITH(nonblocking, list, checks, MPI_Request *request)

#define CONVENE_MPI_RECV(Count, Displ) \
    void *buf, Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm
CONVENE_MPI_RECEIVES(Recv, Irecv, CONVENE_MPI_RECV, CONVENE_MPI_TYPED(1, 3));
CONVENE_MPI_COUNTED_WITH(Recv_init, CONVENE_MPI_RECV, CONVENE_MPI_TYPED(1, 3),
                         MPI_Request *request);

#define CONVENE_MPI_SENDRECV(Count, Displ)                                              \
    const void *sendbuf, Count sendcount, MPI_Datatype sendtype, int dest, int sendtag, \
        void *recvbuf, Count recvcount, MPI_Datatype recvtype, int source, int recvtag, \
        MPI_Comm comm
CONVENE_MPI_RECEIVES(Sendrecv, Isendrecv, CONVENE_MPI_SENDRECV, CONVENE_MPI_TYPED(6, 8));

#define CONVENE_MPI_REPLACE(Count, Displ)                                                          \
    void *buf, Count count, MPI_Datatype datatype, int dest, int sendtag, int source, int recvtag, \
        MPI_Comm comm
CONVENE_MPI_RECEIVES(Sendrecv_replace, Isendrecv_replace, CONVENE_MPI_REPLACE,
                     CONVENE_MPI_TYPED(1, 3));

/* Probes */

CONVENE_MPI(Probe, (int source, int tag, MPI_Comm comm, MPI_Status *status));
CONVENE_MPI(Iprobe, (int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status));
CONVENE_MPI(Mprobe, (int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status));
CONVENE_MPI(Improbe, (int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
                      MPI_Status *status));
#define CONVENE_MPI_MRECV(Count, Displ) \
    void *buf, Count count, MPI_Datatype datatype, MPI_Message *message
CONVENE_MPI_RECEIVES(Mrecv, Imrecv, CONVENE_MPI_MRECV, CONVENE_MPI_TYPED(1, 3));
CONVENE_MPI_CONVERSIONS(Message);

/* Requests. Statuses are pointers, since a compiler that sees an array warns about
 * MPI_STATUSES_IGNORE. */

CONVENE_MPI(Wait, (MPI_Request * request, MPI_Status *status));
CONVENE_MPI(Waitany, (int count, MPI_Request requests[], int *index, MPI_Status *status));
CONVENE_MPI(Waitall, (int count, MPI_Request requests[], MPI_Status *statuses));
CONVENE_MPI(Waitsome, (int count, MPI_Request requests[], int *outcount, int indices[],
                       MPI_Status *statuses));
CONVENE_MPI(Test, (MPI_Request * request, int *flag, MPI_Status *status));
CONVENE_MPI(Testany,
            (int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status));
CONVENE_MPI(Testall, (int count, MPI_Request requests[], int *flag, MPI_Status *statuses));
CONVENE_MPI(Testsome, (int count, MPI_Request requests[], int *outcount, int indices[],
                       MPI_Status *statuses));
CONVENE_MPI(Request_get_status, (MPI_Request request, int *flag, MPI_Status *status));
CONVENE_MPI(Request_get_status_any,
            (int count, const MPI_Request requests[], int *index, int *flag, MPI_Status *status));
CONVENE_MPI(Request_get_status_all,
            (int count, const MPI_Request requests[], int *flag, MPI_Status *statuses));
CONVENE_MPI(Request_get_status_some, (int count, const MPI_Request requests[], int *outcount,
                                      int indices[], MPI_Status *statuses));
CONVENE_MPI(Start, (MPI_Request * request));
CONVENE_MPI(Startall, (int count, MPI_Request requests[]));
CONVENE_MPI(Cancel, (MPI_Request * request));
CONVENE_MPI(Request_free, (MPI_Request * request));
CONVENE_MPI_CONVERSIONS(Request);

typedef int MPI_Grequest_query_function(void *extra_state, MPI_Status *status);
typedef int MPI_Grequest_free_function(void *extra_state);
typedef int MPI_Grequest_cancel_function(void *extra_state, int complete);
CONVENE_MPI(Grequest_start,
            (MPI_Grequest_query_function * query_fn, MPI_Grequest_free_function *free_fn,
             MPI_Grequest_cancel_function *cancel_fn, void *extra_state, MPI_Request *request));
CONVENE_MPI(Grequest_complete, (MPI_Request request));

/* Statuses */

#define CONVENE_MPI_GET_COUNT(Count, Displ) \
    const MPI_Status *status, MPI_Datatype datatype, Count *count
#define CONVENE_MPI_SET_COUNT(Count, Displ) MPI_Status *status, MPI_Datatype datatype, Count count
CONVENE_MPI_COUNTED(Get_count, CONVENE_MPI_GET_COUNT, );
CONVENE_MPI_COUNTED(Get_elements, CONVENE_MPI_GET_COUNT, );
CONVENE_MPI_COUNTED(Status_set_elements, CONVENE_MPI_SET_COUNT, );
CONVENE_MPI(Get_elements_x, (CONVENE_MPI_GET_COUNT(MPI_Count, )));
CONVENE_MPI(Status_set_elements_x, (CONVENE_MPI_SET_COUNT(MPI_Count, )));

CONVENE_MPI(Test_cancelled, (const MPI_Status *status, int *flag));
CONVENE_MPI(Status_set_cancelled, (MPI_Status * status, int flag));
CONVENE_MPI(Status_get_source, (const MPI_Status *status, int *source));
CONVENE_MPI(Status_set_source, (MPI_Status * status, int source));
CONVENE_MPI(Status_get_tag, (const MPI_Status *status, int *tag));
CONVENE_MPI(Status_set_tag, (MPI_Status * status, int tag));
CONVENE_MPI(Status_get_error, (const MPI_Status *status, int *error));
CONVENE_MPI(Status_set_error, (MPI_Status * status, int error));

#endif
