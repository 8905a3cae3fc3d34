"""A stand-in for Plex Media Server, after its OpenAPI file and python-plexapi."""

from tests.connectors.standin import JPEG, KEY, StandIn, State

SECTIONS = {"1": ("Films", "movie"), "2": ("Shows", "show"), "3": ("Private", "movie")}
_EPISODES = 10**7


def episode_id(title, index):
    return str(_EPISODES * (index + 1) + title.number)


def contained(**content):
    return 200, {"MediaContainer": content}


class Plex(StandIn):
    """The first person owns the server."""

    kind = "plex"
    server_id = "attic"

    def answer(self, request):
        query = request.query
        if request.headers.get("x-plex-token") != KEY:
            return 401, b""
        assert request.headers["accept"] in ("application/json", "image/jpeg")  # else it is XML
        match request.method, *request.path.split("/")[1:]:
            case "GET", "identity":
                return contained(machineIdentifier=self.server_id)
            case "GET", "accounts":
                names = ["", *(person.name for person in self.people)]
                return contained(Account=[{"id": n, "name": name} for n, name in enumerate(names)])
            case "GET", "library", "sections", "all":
                found = [{"key": key, "title": a, "type": b} for key, (a, b) in SECTIONS.items()]
                return contained(
                    Directory=[*found, {"key": "9", "title": "Music", "type": "artist"}]
                )
            case "GET", "library", "sections", key, "all":
                return self._paged(request, self._section(key, query), self._metadata)
            case "GET", "status", "sessions", "history", "all":
                return self._paged(request, self._history(int(query["accountID"])), self._entry)
            case "GET", "library", "metadata", key if int(key) in self.titles:
                return contained(Metadata=[self._metadata(self.titles[int(key)], query)])
            case "GET", "library", "metadata", key, "allLeaves":
                title = self.titles[int(key)]
                seen = self.people[0].states.get(title.number, State()).episodes
                leaves = [(episode_id(title, n), int(n < seen)) for n in range(title.episodes)]
                return contained(Metadata=[{"ratingKey": a, "viewCount": b} for a, b in leaves])
            case "GET", "photo", ":", "transcode":
                return 200, JPEG + query["url"].encode() * 30
            case "GET", "clients":
                return contained(Server=[{"name": "Lounge TV", "machineIdentifier": "tv1"}])
            case "POST", "playQueues":
                self.queued = self._keys(query)
                return contained(playQueueID=41)
            case "GET", "player", "playback", "playMedia":
                assert request.headers["x-plex-target-client-identifier"] == "tv1"
                assert query["containerKey"].startswith("/playQueues/41?")
                self.started.append((*self.queued, set()))
                return 200, b"OK"
            case "GET", "playlists":
                found = [{"ratingKey": k, "title": p["Name"]} for k, p in self.playlists.items()]
                return contained(Metadata=found)
            case "POST", "playlists":
                playlist = {"Name": query["title"], "Ids": self._keys(query), "IsPublic": False}
                self.playlists[str(900 + len(self.playlists))] = playlist
                return contained(size=1)
            case method, "playlists", key, "items":
                self.playlists[key]["Ids"] += self._keys(query) if method == "PUT" else []
                return contained(Metadata=[{"ratingKey": k} for k in self.playlists[key]["Ids"]])
        return 404, b""

    def _keys(self, query):
        root, _, keys = query["uri"].rpartition("/")
        assert root == f"server://{self.server_id}/com.plexapp.plugins.library/library/metadata"
        return keys.split(",")

    def _paged(self, request, rows, describe):
        start, size = (int(request.headers[f"x-plex-container-{n}"]) for n in ("start", "size"))
        page = [describe(row, request.query) for row in self.page(rows, start, size)]
        content = {"Metadata": page} if page else {}
        return contained(size=len(page), totalSize=len(rows), offset=start, **content)

    def _section(self, key, query):
        found = self.titles.values()
        if query.keys() & {"viewCount>>", "userRating>>"}:
            own = sorted(self.people[0].states.items(), key=lambda p: p[1].time, reverse=True)
            wanted = (
                (lambda s: s.rating)
                if "userRating>>" in query
                else (lambda s: s.played or s.episodes)
            )
            found = [self.titles[n] for n, state in own if n in self.titles and wanted(state)]
        if "updatedAt>>" in query:
            found = [
                title for title in found if title.saved.timestamp() > int(query["updatedAt>>"])
            ]
        return [title for title in found if title.library == SECTIONS[key][0]]

    def _metadata(self, title, query):
        if query.get("includeFields") == "ratingKey":
            return {"ratingKey": str(title.number)}
        state = self.people[0].states.get(title.number, State())
        item = {
            "ratingKey": str(title.number),
            "guid": f"plex://movie/{title.number}",
            "type": "movie" if title.episodes is None else "show",
            "title": title.name,
            "year": title.year,
            "contentRating": title.certificate,
            "summary": title.overview,
            "duration": title.minutes * 60_000,
            "audienceRating": title.rating,
            "thumb": f"/library/metadata/{title.number}/thumb/{title.saved.timestamp():.0f}",
            "Genre": [{"tag": name} for name in title.genres],
            "Role": [{"tag": name} for name in title.cast],
            "Director": [{"tag": "Di Rector"}],
            "userRating": state.rating,
            "viewCount": state.episodes or int(state.played) or None,
            "lastViewedAt": int(state.time.timestamp()),
            "leafCount": title.episodes,
            "viewedLeafCount": title.episodes and state.episodes,
        }
        if title.imdb and title.number % 2:  # matched by an old agent
            item["guid"] = f"com.plexapp.agents.imdb://{title.imdb}?lang=en"
        elif title.imdb and query.get("includeGuids"):
            item["Guid"] = [{"id": f"imdb://{title.imdb}"}]
        return {name: value for name, value in item.items() if value is not None}

    def _history(self, account):
        states = self.people[account - 1].states.items()
        plays = [
            (account, n, s, e) for n, s in states for e in [*range(s.episodes), *[None] * s.played]
        ]
        return sorted(plays, key=lambda play: play[2].time, reverse=True)

    def _entry(self, play, query):
        account, number, state, episode = play
        entry = {
            "historyKey": f"/status/sessions/history/{account}{number:06}{episode or 0:03}",
            "type": "movie" if episode is None else "episode",
            "accountID": account,
            "viewedAt": int(state.time.timestamp()),
        }
        if number not in self.titles:
            return entry
        if episode is None:
            return entry | {"ratingKey": str(number)}
        series = {"grandparentKey": f"/library/metadata/{number}"}
        return entry | series | {"ratingKey": episode_id(self.titles[number], episode)}
