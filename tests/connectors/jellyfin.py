"""A stand-in for Jellyfin. Comments name the behaviour that was taken from the server's source."""

from datetime import datetime

from tests.connectors.standin import JPEG, KEY, SCORES, StandIn, State

LIBRARIES = {"Films": "movies", "Shows": "tvshows", "Private": None, "Music": "music"}
_EPISODES, _USERS, _FOLDERS, _PLAYLISTS = 2**40, 2**60, 2**61, 2**62


def guid(number):
    return f"{number:032x}"


def episode_id(title, index):
    return guid(_EPISODES * (index + 1) + title.number)


def listed(items, total=None):
    total = len(items) if total is None else total
    return 200, {"Items": items, "TotalRecordCount": total, "StartIndex": 0}


class Jellyfin(StandIn):
    kind = "jellyfin"

    def __init__(self, titles, people, spec=None, version="10.11.11"):
        super().__init__(titles, people, spec)
        self.version = version
        self.server_id = "attic"
        self.signed_in, self.joined = "Ada", ["Bo"]  # on the TV; Bo is left from last time

    @property
    def users(self):
        return {guid(_USERS + number): person for number, person in enumerate(self.people)}

    def user_id(self, name):
        return next(key for key, person in self.users.items() if person.name == name)

    def answer(self, request):
        query = request.query
        if f'Token="{KEY}"' not in request.headers.get("authorization", ""):
            return 401, b""
        match request.method, *request.path.split("/")[1:]:
            case "GET", "Users":
                return 200, [self._user(key, person) for key, person in self.users.items()]
            case "GET", "Library", "MediaFolders":
                folders = enumerate(LIBRARIES.items(), _FOLDERS)
                return listed(
                    [{"Id": guid(n), "Name": a, "CollectionType": b} for n, (a, b) in folders]
                )
            case "GET", "Items":
                return self._items(query)
            case "GET", "Items", item, "Images", "Primary":
                return 200, JPEG + item.encode() * 30
            case "GET", "Sessions":
                joined = [{"UserId": self.user_id(name)} for name in self.joined]
                tv = {"Id": "tv1", "DeviceName": "Lounge TV", "SupportsRemoteControl": True}
                tv |= {"UserId": self.user_id(self.signed_in), "AdditionalUsers": joined}
                return 200, [tv, {"Id": "own", "DeviceName": "Settee"}]
            case method, "Sessions", "tv1", "User", user:
                name = self.users[user].name
                if name == self.signed_in:  # SessionManager refuses the primary user
                    return 400, b""
                self.joined = [*(n for n in self.joined if n != name), *[name] * (method == "POST")]
                return 204, b""
            case "POST", "Sessions", "tv1", "Playing":
                self.started.append((query["itemIds"], {self.signed_in, *self.joined}))
                return 204, b""
            case "POST", "Playlists":
                key = guid(_PLAYLISTS + len(self.playlists))
                self.playlists[key] = {"IsPublic": True, **request.body}
                return 200, {"Id": key}
            case method, "Playlists", key, "Items":
                playlist = self.playlists[key]
                if query.get("userId") != playlist["UserId"]:  # an API key is no user
                    return 404, b""
                if method == "GET":
                    return listed([{"Id": item} for item in playlist["Ids"]])
                playlist["Ids"] += query["ids"].split(",")  # version 12 allows duplicates
                return 204, b""
        return 404, b""

    def _user(self, key, person):
        policy = {
            "MaxParentalRating": person.limit,
            "BlockedTags": list(person.blocked_tags),
            "EnableAllFolders": not person.hidden_libraries,
            "AuthenticationProviderId": "default",
            "PasswordResetProviderId": "default",
        }
        return {"Id": key, "Name": person.name, "ServerId": self.server_id, "Policy": policy}

    def _items(self, query):
        person, types = self.users.get(query.get("userId")), query.get("includeItemTypes", "")
        if types == "Playlist":
            return listed([{"Id": key, "Name": p["Name"]} for key, p in self.playlists.items()])
        if types == "Episode":
            title = self.titles[int(query["parentId"], 16)]
            left = range(person.states.get(title.number, State()).episodes, title.episodes)
            special = {"Id": episode_id(title, 99), "ParentIndexNumber": 0}
            return listed([special, *({"Id": episode_id(title, n)} for n in left)])
        found = self._select(query, person, types)
        if query.get("sortBy", "").startswith("DatePlayed"):
            found.sort(key=lambda title: person.states[title.number].time, reverse=True)
        page = self.page(found, int(query.get("startIndex", 0)), int(query.get("limit", 10**9)))
        return listed([self._item(title, query, person) for title in page], len(found))

    def _select(self, query, person, types):
        found = self.titles.values()
        if "ids" in query:
            return [title for title in found if guid(title.number) == query["ids"]]
        if query.keys() & {"isPlayed", "isFavorite", "filters"}:
            own = ((self.titles.get(number), state) for number, state in person.states.items())
            found = [t for t, state in own if t and self._passes(query, types, t, state)]
        if types != "Movie,Series":
            found = [t for t in found if (t.episodes is None) == (types == "Movie")]
        if "parentId" in query:  # an API key opens any library, whoever the user is
            name = list(LIBRARIES)[int(query["parentId"], 16) - _FOLDERS]
            found = [t for t in found if t.library == name]
        elif person and person.hidden_libraries:
            found = [t for t in found if t.library not in person.hidden_libraries]
        if person and person.limit is not None:
            found = [t for t in found if SCORES.get(t.certificate, 0) <= person.limit]
        if person and person.blocked_tags:
            found = [t for t in found if not set(t.tags) & set(person.blocked_tags)]
        # Despite its name, the second reads the item's date too, and misses plays.
        if since := query.get("minDateLastSaved") or query.get("minDateLastSavedForUser"):
            since = datetime.fromisoformat(since)
            found = [t for t in found if t.saved >= since]
        return list(found)

    def _passes(self, query, types, title, state):
        if "isFavorite" in query:
            return state.favourite
        if "filters" in query:
            return (state.rating or 0) >= 6.5
        if title.episodes is None:
            return state.played
        if types != "Series" and self.version < "12":
            return False
        return state.episodes >= (1 if self.version.startswith("10.11") else title.episodes)

    def _item(self, title, query, person):
        item = {
            "Id": guid(title.number),
            "Name": title.name,
            "ServerId": self.server_id,
            "Type": "Movie" if title.episodes is None else "Series",
            "IsFolder": title.episodes is not None,
            "ProductionYear": title.year,
            "PremiereDate": f"{title.year}-01-01T00:00:00.0000000Z",
            "OfficialRating": title.certificate,
            "CommunityRating": title.rating,
            "RunTimeTicks": title.minutes * 600_000_000,
            "LocationType": "FileSystem",
        }
        if fields := query.get("fields"):
            credits = [*((name, "Actor") for name in title.cast), ("Di Rector", "Director")]
            optional = {
                "Overview": lambda: title.overview,
                "Genres": lambda: list(title.genres),
                "Tags": lambda: list(title.tags),
                "ProviderIds": lambda: {"Imdb": title.imdb} if title.imdb else {},
                "RecursiveItemCount": lambda: title.episodes,
                "People": lambda: [
                    {"Name": name, "Id": guid(n), "Role": "A part", "Type": job}
                    for n, (name, job) in enumerate(credits)
                ],
            }
            item |= {name: optional[name]() for name in fields.split(",") if name in optional}
        if query.get("enableImages") != "false":
            item["ImageTags"] = {"Primary": f"{title.saved.timestamp():.0f}"}
        if person and query.get("enableUserData") != "false":
            state = person.states.get(title.number, State())
            item["UserData"] = {
                "Key": str(title.number),
                "Played": state.played or state.episodes == title.episodes,
                "PlayCount": 1,
                "IsFavorite": state.favourite,
                "Rating": state.rating,
                "LastPlayedDate": f"{state.time:%Y-%m-%dT%H:%M:%S}.0000000Z",
            }
        return item
