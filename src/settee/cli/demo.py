from settee.cli.output import Json, show_json, show_text

_FILMS = ("The Amber Ferry", "The Paper Comet", "The Quiet Locksmith", "The Winter Parade")
_RATINGS = {"Ada": (10, 7, 3, 6), "Bo": (2, 7, 10, 6), "Cy": (10, 6, 5, 7)}
_STRATEGIES = ("average", "least-misery", "borda", "fairness")
_HOMES, _DAYS, _PRIME_TIME, _BEDTIME = 60, 42, "20:00", "23:00"


def run(*, as_json: Json = False) -> None:
    """Show Settee at work on invented ratings and simulated TV logs, with nothing to download.

    For example:
      settee demo
    """
    import numpy as np

    from settee import decide, fit, read
    from settee.datasets.simulation import simulate
    from settee.results.comparison import side_by_side

    def tell(*paragraphs: object) -> None:
        if not as_json:
            show_text("\n\n".join(map(str, paragraphs)) + "\n")

    table = {name: dict(zip(_FILMS, row, strict=True)) for name, row in _RATINGS.items()}
    choices = [decide(table, strategy) for strategy in _STRATEGIES]
    tell("1. Three invented friends rate four films out of ten.", choices[0].table())
    tell("Each strategy puts them in its own order.", side_by_side(choices))

    tell(f"2. Generated data: the TV logs of {_HOMES} simulated homes over {_DAYS} days.")
    data = read(simulate(homes=_HOMES, days=_DAYS, seed=0))
    tell(data.report, "Fitting. The first run also compiles the kernels, which takes longer.")
    rec = fit(data)

    views = np.bincount(data.group_occasions.who, minlength=len(data.groups))
    family = data.groups[int(np.argmax(views * (data.membership.sizes >= 3)))]
    tonight = f"{data.table('views')['end'].dt.date().sort()[-1]} {_PRIME_TIME}"
    on_air = rec.recommend(family, at=tonight)
    evening = rec.plan(family, tonight, _BEDTIME)
    tell(f"What should {', '.join(on_air.members)} watch at {tonight}?", on_air.table())
    tell(f"A plan until {_BEDTIME}, which keeps their satisfaction level:", evening.table())
    if as_json:
        results = {"on_air": on_air.to_dict(), "plan": evening.to_dict()}
        show_json({"table": [picks.to_dict() for picks in choices], **results})
