/* SPDX-License-Identifier: MIT */
/* Finding the UDP payload in a captured frame. */
#ifndef TOOLS_ACCEL_SHREDS_UDP_H
#define TOOLS_ACCEL_SHREDS_UDP_H

#include <accel/shred.h>

/* @link_type is one of libpcap's DLT_ values. */
bool is_known_link_type(int link_type);

/*
 * Narrows @frame to as much of its UDP payload as was captured, through VLAN tags, IP-in-IP and
 * GRE. Returns false if it is other traffic, or a fragment other than the first.
 */
bool find_udp_payload(int link_type, struct accel_shred_packet *frame);

#endif
