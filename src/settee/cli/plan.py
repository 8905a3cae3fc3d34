from settee.cli.arguments import FitArguments, RecommendArguments, load_with_group
from settee.cli.inputs import Reading
from settee.cli.output import Json, show_picks


def run(
    data: list[str],
    /,
    *,
    end: str,
    start: str = "now",
    members: str | None = None,
    group: str | None = None,
    as_json: Json = False,
    arguments: RecommendArguments | None = None,
    fitting: FitArguments | None = None,
    reading: Reading | None = None,
) -> None:
    """Fill an evening with programmes from the guide, keeping the members' satisfaction level.

    For example:
      settee plan logs --group smiths --end 23:00
      settee plan tv.settee --members ada,bo --start '2025-07-06 19:00' --end 22:30

    Parameters
    ----------
    data
        A folder or files with a guide, or a saved model.
    end
        When the last programme must be over: a date and time, or just a clock time.
    start
        When the first programme may begin: a date and time, or a time today.
    members
        The people, with commas between them.
    group
        The id of a known group, in place of --members.
    """
    arguments = arguments or RecommendArguments()
    rec, who = load_with_group(members, group, arguments, data, reading, fitting)
    picks = rec.plan(who, start, end, options=arguments.parse(rec))
    show_picks(picks, as_json)
