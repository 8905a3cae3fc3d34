# Sourced by .ci/run, as root. Installs the programs that tests need if they are missing, starts a
# throwaway PostgreSQL cluster on loopback, names it in SETTEE_TEST_POSTGRES, and stops it on exit.

postgres_programs() { ls -d /usr/lib/postgresql/*/bin/initdb 2>/dev/null | sort -V | tail -n 1; }

missing=""
command -v chromium >/dev/null || missing="$missing chromium"
command -v nginx >/dev/null || missing="$missing nginx-light"  # each test starts its own
command -v ip >/dev/null || missing="$missing iproute2"
[ -n "$(postgres_programs)" ] || missing="$missing postgresql"
if [ -n "$missing" ]; then
    apt-get update -qq
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
fi

postgres_bin=$(dirname "$(postgres_programs)")
postgres_data=$(mktemp -d /tmp/settee-postgres.XXXXXX)
postgres_port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')

# PostgreSQL refuses to run as root.
as_postgres() { (cd / && runuser -u postgres -- "$@"); }

stop_postgres() {
    as_postgres "$postgres_bin/pg_ctl" --pgdata "$postgres_data" --mode immediate --silent stop || true
    rm -rf "$postgres_data"
}
trap stop_postgres EXIT

chown postgres "$postgres_data"
as_postgres "$postgres_bin/initdb" --pgdata "$postgres_data" --auth trust --encoding UTF8 \
    --no-locale --no-sync >/dev/null
as_postgres "$postgres_bin/pg_ctl" --pgdata "$postgres_data" --log "$postgres_data/log" --silent \
    --options "-h 127.0.0.1 -p $postgres_port -k $postgres_data" --wait start

export SETTEE_TEST_POSTGRES="postgresql://postgres@127.0.0.1:$postgres_port/postgres"
