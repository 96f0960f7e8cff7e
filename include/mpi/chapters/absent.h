/* The chapters that convene does not have. A call of one of their functions stops the build with a
 * message that names it; none is exported, so a configure script finds none either. */
#ifndef CONVENE_CHAPTERS_ABSENT_H
#define CONVENE_CHAPTERS_ABSENT_H

/* Takes any arguments, so that the message is about the function and not about them. */
#if defined(__cplusplus) || (defined(__STDC_VERSION__) && __STDC_VERSION__ > 201710L)
#define CONVENE_MPI_ANYTHING ...
#else
#define CONVENE_MPI_ANYTHING
#endif

/* Without the attribute it is the linker that names the function. */
#if __has_attribute(error)
#define CONVENE_MPI_REFUSED(why) __attribute__((error(why)))
#else
#define CONVENE_MPI_REFUSED(why)
#endif

#define CONVENE_MPI_ABSENT(chapter, name)                                                \
    CONVENE_MPI(name, (CONVENE_MPI_ANYTHING)CONVENE_MPI_REFUSED("convene lacks " chapter \
                                                                ", and so MPI_" #name))

#define CONVENE_MPI_IO(name) CONVENE_MPI_ABSENT("MPI-IO", name)
CONVENE_MPI_IO(File_call_errhandler);
CONVENE_MPI_IO(File_close);
CONVENE_MPI_IO(File_create_errhandler);
CONVENE_MPI_IO(File_delete);
CONVENE_MPI_IO(File_get_amode);
CONVENE_MPI_IO(File_get_atomicity);
CONVENE_MPI_IO(File_get_byte_offset);
CONVENE_MPI_IO(File_get_errhandler);
CONVENE_MPI_IO(File_get_group);
CONVENE_MPI_IO(File_get_info);
CONVENE_MPI_IO(File_get_position);
CONVENE_MPI_IO(File_get_position_shared);
CONVENE_MPI_IO(File_get_size);
CONVENE_MPI_IO(File_get_type_extent);
CONVENE_MPI_IO(File_get_type_extent_c);
CONVENE_MPI_IO(File_get_view);
CONVENE_MPI_IO(File_iread);
CONVENE_MPI_IO(File_iread_c);
CONVENE_MPI_IO(File_iread_all);
CONVENE_MPI_IO(File_iread_all_c);
CONVENE_MPI_IO(File_iread_at);
CONVENE_MPI_IO(File_iread_at_c);
CONVENE_MPI_IO(File_iread_at_all);
CONVENE_MPI_IO(File_iread_at_all_c);
CONVENE_MPI_IO(File_iread_shared);
CONVENE_MPI_IO(File_iread_shared_c);
CONVENE_MPI_IO(File_iwrite);
CONVENE_MPI_IO(File_iwrite_c);
CONVENE_MPI_IO(File_iwrite_all);
CONVENE_MPI_IO(File_iwrite_all_c);
CONVENE_MPI_IO(File_iwrite_at);
CONVENE_MPI_IO(File_iwrite_at_c);
CONVENE_MPI_IO(File_iwrite_at_all);
CONVENE_MPI_IO(File_iwrite_at_all_c);
CONVENE_MPI_IO(File_iwrite_shared);
CONVENE_MPI_IO(File_iwrite_shared_c);
CONVENE_MPI_IO(File_open);
CONVENE_MPI_IO(File_preallocate);
CONVENE_MPI_IO(File_read);
CONVENE_MPI_IO(File_read_c);
CONVENE_MPI_IO(File_read_all);
CONVENE_MPI_IO(File_read_all_c);
CONVENE_MPI_IO(File_read_all_begin);
CONVENE_MPI_IO(File_read_all_begin_c);
CONVENE_MPI_IO(File_read_all_end);
CONVENE_MPI_IO(File_read_at);
CONVENE_MPI_IO(File_read_at_c);
CONVENE_MPI_IO(File_read_at_all);
CONVENE_MPI_IO(File_read_at_all_c);
CONVENE_MPI_IO(File_read_at_all_begin);
CONVENE_MPI_IO(File_read_at_all_begin_c);
CONVENE_MPI_IO(File_read_at_all_end);
CONVENE_MPI_IO(File_read_ordered);
CONVENE_MPI_IO(File_read_ordered_c);
CONVENE_MPI_IO(File_read_ordered_begin);
CONVENE_MPI_IO(File_read_ordered_begin_c);
CONVENE_MPI_IO(File_read_ordered_end);
CONVENE_MPI_IO(File_read_shared);
CONVENE_MPI_IO(File_read_shared_c);
CONVENE_MPI_IO(File_seek);
CONVENE_MPI_IO(File_seek_shared);
CONVENE_MPI_IO(File_set_atomicity);
CONVENE_MPI_IO(File_set_errhandler);
CONVENE_MPI_IO(File_set_info);
CONVENE_MPI_IO(File_set_size);
CONVENE_MPI_IO(File_set_view);
CONVENE_MPI_IO(File_sync);
CONVENE_MPI_IO(File_write);
CONVENE_MPI_IO(File_write_c);
CONVENE_MPI_IO(File_write_all);
CONVENE_MPI_IO(File_write_all_c);
CONVENE_MPI_IO(File_write_all_begin);
CONVENE_MPI_IO(File_write_all_begin_c);
CONVENE_MPI_IO(File_write_all_end);
CONVENE_MPI_IO(File_write_at);
CONVENE_MPI_IO(File_write_at_c);
CONVENE_MPI_IO(File_write_at_all);
CONVENE_MPI_IO(File_write_at_all_c);
CONVENE_MPI_IO(File_write_at_all_begin);
CONVENE_MPI_IO(File_write_at_all_begin_c);
CONVENE_MPI_IO(File_write_at_all_end);
CONVENE_MPI_IO(File_write_ordered);
CONVENE_MPI_IO(File_write_ordered_c);
CONVENE_MPI_IO(File_write_ordered_begin);
CONVENE_MPI_IO(File_write_ordered_begin_c);
CONVENE_MPI_IO(File_write_ordered_end);
CONVENE_MPI_IO(File_write_shared);
CONVENE_MPI_IO(File_write_shared_c);
CONVENE_MPI_IO(Register_datarep);
CONVENE_MPI_IO(Register_datarep_c);
CONVENE_MPI_IO(File_fromint);
CONVENE_MPI_IO(File_toint);

#define CONVENE_MPI_SESSIONS(name) CONVENE_MPI_ABSENT("sessions", name)
CONVENE_MPI_SESSIONS(Group_from_session_pset);
CONVENE_MPI_SESSIONS(Session_attach_buffer);
CONVENE_MPI_SESSIONS(Session_attach_buffer_c);
CONVENE_MPI_SESSIONS(Session_call_errhandler);
CONVENE_MPI_SESSIONS(Session_create_errhandler);
CONVENE_MPI_SESSIONS(Session_detach_buffer);
CONVENE_MPI_SESSIONS(Session_detach_buffer_c);
CONVENE_MPI_SESSIONS(Session_finalize);
CONVENE_MPI_SESSIONS(Session_flush_buffer);
CONVENE_MPI_SESSIONS(Session_get_errhandler);
CONVENE_MPI_SESSIONS(Session_get_info);
CONVENE_MPI_SESSIONS(Session_get_nth_pset);
CONVENE_MPI_SESSIONS(Session_get_num_psets);
CONVENE_MPI_SESSIONS(Session_get_pset_info);
CONVENE_MPI_SESSIONS(Session_iflush_buffer);
CONVENE_MPI_SESSIONS(Session_init);
CONVENE_MPI_SESSIONS(Session_set_errhandler);
CONVENE_MPI_SESSIONS(Session_fromint);
CONVENE_MPI_SESSIONS(Session_toint);

#define CONVENE_MPI_PARTITIONED(name) CONVENE_MPI_ABSENT("partitioned communication", name)
CONVENE_MPI_PARTITIONED(Parrived);
CONVENE_MPI_PARTITIONED(Pready);
CONVENE_MPI_PARTITIONED(Pready_list);
CONVENE_MPI_PARTITIONED(Pready_range);
CONVENE_MPI_PARTITIONED(Precv_init);
CONVENE_MPI_PARTITIONED(Psend_init);

#define CONVENE_MPI_SPAWN(name) CONVENE_MPI_ABSENT("spawning and connecting processes", name)
CONVENE_MPI_SPAWN(Close_port);
CONVENE_MPI_SPAWN(Comm_accept);
CONVENE_MPI_SPAWN(Comm_connect);
CONVENE_MPI_SPAWN(Comm_join);
CONVENE_MPI_SPAWN(Comm_spawn);
CONVENE_MPI_SPAWN(Comm_spawn_multiple);
CONVENE_MPI_SPAWN(Lookup_name);
CONVENE_MPI_SPAWN(Open_port);
CONVENE_MPI_SPAWN(Publish_name);
CONVENE_MPI_SPAWN(Unpublish_name);

typedef struct MPI_T_enum_t *MPI_T_enum;
typedef struct MPI_T_cvar_handle_t *MPI_T_cvar_handle;
typedef struct MPI_T_pvar_handle_t *MPI_T_pvar_handle;
typedef struct MPI_T_pvar_session_t *MPI_T_pvar_session;

#define CONVENE_MPI_TOOLS(name) CONVENE_MPI_ABSENT("the tool interface", name)
CONVENE_MPI_TOOLS(T_category_changed);
CONVENE_MPI_TOOLS(T_category_get_categories);
CONVENE_MPI_TOOLS(T_category_get_cvars);
CONVENE_MPI_TOOLS(T_category_get_events);
CONVENE_MPI_TOOLS(T_category_get_index);
CONVENE_MPI_TOOLS(T_category_get_info);
CONVENE_MPI_TOOLS(T_category_get_num);
CONVENE_MPI_TOOLS(T_category_get_num_events);
CONVENE_MPI_TOOLS(T_category_get_pvars);
CONVENE_MPI_TOOLS(T_cvar_get_index);
CONVENE_MPI_TOOLS(T_cvar_get_info);
CONVENE_MPI_TOOLS(T_cvar_get_num);
CONVENE_MPI_TOOLS(T_cvar_handle_alloc);
CONVENE_MPI_TOOLS(T_cvar_handle_free);
CONVENE_MPI_TOOLS(T_cvar_read);
CONVENE_MPI_TOOLS(T_cvar_write);
CONVENE_MPI_TOOLS(T_enum_get_info);
CONVENE_MPI_TOOLS(T_enum_get_item);
CONVENE_MPI_TOOLS(T_event_callback_get_info);
CONVENE_MPI_TOOLS(T_event_callback_set_info);
CONVENE_MPI_TOOLS(T_event_copy);
CONVENE_MPI_TOOLS(T_event_get_index);
CONVENE_MPI_TOOLS(T_event_get_info);
CONVENE_MPI_TOOLS(T_event_get_num);
CONVENE_MPI_TOOLS(T_event_get_source);
CONVENE_MPI_TOOLS(T_event_get_timestamp);
CONVENE_MPI_TOOLS(T_event_handle_alloc);
CONVENE_MPI_TOOLS(T_event_handle_free);
CONVENE_MPI_TOOLS(T_event_handle_get_info);
CONVENE_MPI_TOOLS(T_event_handle_set_info);
CONVENE_MPI_TOOLS(T_event_read);
CONVENE_MPI_TOOLS(T_event_register_callback);
CONVENE_MPI_TOOLS(T_event_set_dropped_handler);
CONVENE_MPI_TOOLS(T_finalize);
CONVENE_MPI_TOOLS(T_init_thread);
CONVENE_MPI_TOOLS(T_pvar_get_index);
CONVENE_MPI_TOOLS(T_pvar_get_info);
CONVENE_MPI_TOOLS(T_pvar_get_num);
CONVENE_MPI_TOOLS(T_pvar_handle_alloc);
CONVENE_MPI_TOOLS(T_pvar_handle_free);
CONVENE_MPI_TOOLS(T_pvar_read);
CONVENE_MPI_TOOLS(T_pvar_readreset);
CONVENE_MPI_TOOLS(T_pvar_reset);
CONVENE_MPI_TOOLS(T_pvar_session_create);
CONVENE_MPI_TOOLS(T_pvar_session_free);
CONVENE_MPI_TOOLS(T_pvar_start);
CONVENE_MPI_TOOLS(T_pvar_stop);
CONVENE_MPI_TOOLS(T_pvar_write);
CONVENE_MPI_TOOLS(T_source_get_info);
CONVENE_MPI_TOOLS(T_source_get_num);
CONVENE_MPI_TOOLS(T_source_get_timestamp);

#define CONVENE_MPI_FORTRAN(name) CONVENE_MPI_ABSENT("Fortran", name)
CONVENE_MPI_FORTRAN(Abi_get_fortran_booleans);
CONVENE_MPI_FORTRAN(Abi_get_fortran_info);
CONVENE_MPI_FORTRAN(Abi_set_fortran_booleans);
CONVENE_MPI_FORTRAN(Abi_set_fortran_info);

#endif
