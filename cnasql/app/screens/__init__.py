"""The screens. Each gives its template's values, and asks its questions in the order in which they matter."""

from cnasql.app.screens import checks, data, factors, models, start, write_up
from cnasql.app.screens.page import Screen

STEPS = {
    "data": Screen("Data", data.values),
    "factors": Screen("Factors", factors.values),
    "models": Screen("Models", models.values),
    "checks": Screen("Cases and checks", checks.values),
    "write-up": Screen("Write-up", write_up.values),
}
SCREENS = {"start": Screen("Open", start.values), **STEPS}
