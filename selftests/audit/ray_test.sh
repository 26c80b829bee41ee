#!/bin/bash
# SPDX-License-Identifier: MIT
# docs/examples/audit_ray.py, on a cluster that loses one of its two nodes.

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

PATH+=:/usr/sbin

# Ray's servers listen on every address, so it gets a network of its own with nothing but loopback.
# Its own process numbers make sure that none of its processes outlives the test.
isolated() {
	echo 'nameserver 127.0.0.1' >resolv.conf
	unshare --map-root-user --net --pid --fork --kill-child --mount-proc \
		sh -c 'ip link set lo up && mount --bind resolv.conf /etc/resolv.conf && exec "$@"' sh "$@"
}

survives_a_lost_node() {
	"$ACCEL_PYTHON" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("ray"))' ||
		skip "Ray is not installed"
	isolated true || skip "there are no network namespaces"
	make_history a.car

	# Part 2 also fails once by itself.
	mkdir bin
	cat >bin/accel <<-END
		#!/bin/bash
		[[ -z \$DOOMED ]] || { touch "\$DOOMED"; exec sleep 600; }
		[[ \$* != *--part* ]] || echo "\$CUDA_VISIBLE_DEVICES" >>"$PWD/devices"
		until [[ -e "$PWD/busy" ]]; do sleep 0.05; done
		[[ \$* != *2/4* ]] || ! mkdir "$PWD/failed" || exit 2
		exec "$ACCEL_BUILD/bin/accel" "\$@"
	END
	chmod +x bin/accel
	PATH=$PWD/bin:$PATH RAY_TMPDIR=$PWD isolated timeout 240 "$ACCEL_PYTHON" \
		"$ACCEL_SOURCE/selftests/audit/ray_cluster.py" "$ACCEL_PYTHON" \
		"$ACCEL_SOURCE/docs/examples/audit_ray.py" --parts 4 "$PWD/a.car" -- "${ends[@]}" >out
	expect_match '^authentic: merged' out
	expect_match ' 240 transactions' out
	[[ -e busy && -e failed ]]
	expect_equal 0 "$(sort -u devices)"
}

tap_test survives_a_lost_node
tap_done
