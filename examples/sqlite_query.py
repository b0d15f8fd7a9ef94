"""SQLite: prepares and steps a query that calls a function written in Python. Needs Debian's libsqlite3-dev."""

import ferrule
from ferrule import Ref

rules = {"sqlite3_open": {"deleter": "sqlite3_close_v2"}, "sqlite3_prepare_v2": {"deleter": "sqlite3_finalize"}}
module = sql = ferrule.load("sqlite3.h", pkg_config="sqlite3", rules=rules)


def shout(context, count, values):
    text = sql.sqlite3_value_text(ferrule.cast(values[0], sql.sqlite3_value)).string
    sql.sqlite3_result_text(context, text.upper(), -1, sql.SQLITE_TRANSIENT)


def check(status):
    if status != sql.SQLITE_OK:
        raise RuntimeError(sql.sqlite3_errstr(status))


opened, prepared = Ref(), Ref()
check(sql.sqlite3_open(":memory:", opened))
with opened.value as db:
    check(sql.sqlite3_create_function(db, "shout", 1, sql.SQLITE_UTF8, None, shout, None, None))
    rows = "CREATE TABLE t (name, n); INSERT INTO t VALUES ('one', 1), ('two', 2), ('three', 3)"
    check(sql.sqlite3_exec(db, rows, None, None, None))
    check(sql.sqlite3_prepare_v2(db, "SELECT shout(name), n FROM t WHERE n > ?", -1, prepared, None))
    with prepared.value as query:
        check(sql.sqlite3_bind_int(query, 1, 1))
        while sql.sqlite3_step(query) == sql.SQLITE_ROW:
            print(sql.sqlite3_column_text(query, 0).string, sql.sqlite3_column_int(query, 1))
