/* Buffered sends. A message that must wait for its receive is copied to the heap; the buffer that
 * the program attached only sets how many bytes may wait. */
#ifndef CONVENE_MPI_MESSAGE_SEND_BUFFER_H
#define CONVENE_MPI_MESSAGE_SEND_BUFFER_H

#include "mpi/message/message.h"

/* Returns once the message is copied. */
int send_buffered(struct mpi_rank *self, struct mpi_comm *comm, struct endpoint to);

/* No message waits in it. NULL is ignored. */
void send_buffer_free(struct send_buffer *buffer);

#endif
