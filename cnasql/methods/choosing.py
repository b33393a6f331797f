"""The three ways to find models, by the names that the `method` option gives them."""

from cnasql.methods.analysis import Method
from cnasql.methods.cna import cna
from cnasql.methods.discover.method import discover
from cnasql.methods.robust.method import robust

METHODS: dict[str, Method] = {"run": cna, "robust": robust, "discover": discover}
