/* SPDX-License-Identifier: MIT */
/*
 * A team is four GPU threads, or four lanes of a vector, that hold a field element each and
 * exchange them. Each has a role, from 0 to 3. Both kinds supply:
 *
 *   role_value(by_role, member)              this member's number from a BY_ROLE()
 *   team_shuffle(r, a, sources)              each gets the element of the role that @sources names
 *   team_shuffle_where(r, a, mask, sources)  the same, but teams outside @mask keep their own
 *   team_look_up(r, table, index)            table[index], with an index for each team
 *   team_or(values)                          the OR over the team
 *   teams_max(value)                         the maximum over all teams that run in step
 */
#ifndef KERNELS_LANES_TEAM_H
#define KERNELS_LANES_TEAM_H

#include "kernels/records.h"
#include "kernels/words.h"

/* When GPU code is compiled for the host, a team's first thread holds all four elements. */
#if LANES == 1 && !defined(__CUDACC__)
#define MEMBERS_HERE TEAM_SIZE
#else
#define MEMBERS_HERE 1
#endif

#define for_each_member(member) for (int member = 0; member < MEMBERS_HERE; member++)

/* A small number for each of the four roles. */
#define BY_ROLE(a, b, c, d) ((a) | (b) << 4 | (c) << 8 | (d) << 12)
#define OWN_ROLES BY_ROLE(0, 1, 2, 3)
#define ALL_FROM(role) BY_ROLE(role, role, role, role)

/*
 * A member's element is a struct fe, unless the back end has a form that is quicker to shuffle and
 * add. Each member_ call takes and gives the same magnitudes as its fe_ namesake.
 */
#ifdef MEMBER_FE_HEADER
#include MEMBER_FE_HEADER
#else
#define member_fe fe
#define member_from_fe(r, a) (*(r) = *(a))
#define member_to_fe(r, a) (*(r) = *(a))
#define member_mul fe_mul
#define member_square fe_square
#define member_add_or_sub fe_add_or_sub
#define member_select fe_select
#define member_permute fe_permute
#define member_carry fe_carry
#endif

struct team_fe {
	struct member_fe of[MEMBERS_HERE];
};

#if LANES == 1
#include "kernels/lanes/team_threads.h"
#else
#include "kernels/lanes/team_lanes.h"
#endif

#endif
