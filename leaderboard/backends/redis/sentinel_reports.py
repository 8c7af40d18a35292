"""What one sentinel says of a primary, and what several say together."""

from typing import Any, NamedTuple

from leaderboard.backends.redis.topology import Address

Instance = dict[bytes, bytes]

# Sentinels ping once a second, so after this long they know who else has gone. Promotion, too, cuts
# a replica off for up to a second, and only the sentinel that leads it knows why.
GONE_AFTER = 1.5
INFO_PERIOD = 10  # A sentinel asks each server about its links this often.
BLANK_FOR = 2 + GONE_AFTER  # After a reset, until the greetings of all its peers have come.
PROMOTABLE_FOR = 5  # Seconds of silence, by Sentinel's own rule.
PROMOTABLE_DOWN = 10  # Times `down-after` without a link to the primary, by the same.


class Report(NamedTuple):
    name: bytes
    epoch: int
    primary: Address
    hears_primary: bool
    failing_over: bool
    repointing: bool  # It has promoted this primary, and is moving the other replicas to it.
    knows_none: bool  # Of the replicas; as for up to ten seconds after a reset.
    listed: int  # Replicas, however long dead; none if none could ever be promoted.
    candidates: int  # Those that were up when it last heard the primary and most of its peers.
    linked: set[Address]
    heirs: set[Address]  # The primary's replicas that it could promote now.
    unnamed: int  # If an heir is unannounced, only a count tells: this many must have a write.
    peers: dict[Address, bytes]  # The other sentinels' names.
    peers_up: set[bytes]
    sentinels: int
    quorum: int
    votes_to_elect: int


def best_of(reports: list[Report]) -> Report:
    """The newest, and then the most careful."""
    return max(reports, key=lambda report: (report.epoch, len(report.linked)))


def verdict_of(reports: list[Report]) -> bool | None:
    """Whether so many hear the primary that the rest cannot replace it. None if too few are in."""
    best = best_of(reports)
    hearing = [report.hears_primary for report in reports if report.epoch == best.epoch]
    if hearing.count(False) >= best.quorum:
        return False
    return sum(hearing) > best.sentinels - best.votes_to_elect or None


def unheard(reports: list[Report]) -> set[bytes]:
    """Sentinels that are up and have not reported. Only its leader knows of a planned failover."""
    return {name for each in reports for name in each.peers_up} - {each.name for each in reports}


def count_unannounced(master: Any, replicas: Any) -> int:
    """`replica-announced no` keeps a replica off the list, but not from being promoted."""
    return max(0, int(_instance(master)[b"num-slaves"]) - len(replicas))


def read_report(
    name: bytes, master: Any, replicas: Any, peers: Any, address: Any, infos: Any
) -> Report:
    unannounced = count_unannounced(master, replicas)
    master, replicas, peers = (
        _instance(master),
        [*map(_instance, replicas)],
        [*map(_instance, peers)],
    )
    # Its leader names the new primary long before a failover ends, when the rest have their copies.
    servers = {(each[b"ip"], each[b"port"]): each for each in (master, *replicas)}
    primary = servers.get(tuple(address), master)
    others = {at for at, each in servers.items() if _identity(each) != _identity(primary)}
    replicas = _each_once([each for each in replicas if _identity(each) != _identity(primary)])
    repointing = tuple(address) != (master[b"ip"], master[b"port"])
    hidden = _read_unannounced(infos, {each[b"runid"] for each in servers.values()}, repointing)
    own = [
        each
        for each in (*replicas, *hidden)
        if (each[b"master-host"], each[b"master-port"]) not in others
    ]
    # One that missed a failover already lacks writes, and follows the former primary for minutes.
    soon_own = [*replicas, *hidden] if repointing else own
    longest_down = int(master[b"down-after-milliseconds"]) / 1000 * PROMOTABLE_DOWN + GONE_AFTER
    quorum, knows_none = int(master[b"quorum"]), master[b"num-slaves"] == b"0"
    # Just reset, it has forgotten its peers, which may know a replica. The quorum hints at them.
    is_blank = quorum > 1 and knows_none and _age(master) < BLANK_FOR
    sentinels = max(len(peers) + 1, 2 * quorum - 1 if is_blank else 1)
    votes_to_elect = max(quorum, sentinels // 2 + 1)
    nearest = sorted(map(_silence, peers))[: max(0, sentinels - votes_to_elect)]
    lately = max([_silence(primary), *nearest]) + GONE_AFTER
    candidates = [each for each in replicas if _silence(each) <= lately and not _is_deposed(each)]
    linked = {_address(each) for each in own if _is_linked(each)}
    heirs = {_address(each) for each in soon_own if _is_heir(each, longest_down)}
    nameless = set(map(_address, hidden))
    return Report(
        name=name,
        epoch=int(master[b"config-epoch"]),
        primary=(address[0].decode(), int(address[1])),
        hears_primary=_answers(primary, GONE_AFTER),
        failing_over=b"failover_in_progress" in primary[b"flags"],
        repointing=repointing,
        knows_none=knows_none,
        listed=_awaited(replicas) + unannounced or int(is_blank),
        candidates=_awaited(candidates) or unannounced or int(is_blank),
        linked=linked - nameless,
        heirs=heirs - nameless,
        unnamed=len(heirs | linked) if heirs & nameless else 0,
        peers={_address(each): each[b"runid"] for each in peers},
        peers_up={each[b"runid"] for each in peers if _answers(each, GONE_AFTER)},
        sentinels=sentinels,
        quorum=quorum,
        votes_to_elect=votes_to_elect,
    )


def _address(instance: Instance) -> Address:
    return instance[b"ip"].decode(), int(instance[b"port"])


def _identity(instance: Instance) -> object:
    return instance[b"runid"] or _address(instance)


def _each_once(replicas: list[Instance]) -> list[Instance]:
    """A sentinel may list one server by its name and by its number."""
    best_last = sorted(replicas, key=lambda each: (_answers(each, PROMOTABLE_FOR), each[b"ip"]))
    return [*{_identity(each): each for each in best_last}.values()]


def _is_deposed(replica: Instance) -> bool:
    """A former primary is listed as a replica some ten seconds before it is made one."""
    return (replica[b"role-reported"], replica[b"master-host"]) == (b"master", b"?")


def _instance(fields: list[bytes]) -> Instance:
    return dict(zip(fields[::2], fields[1::2], strict=True))


def _awaited(replicas: list[Instance]) -> int:
    # WAIT cannot tell replicas apart, so one of priority 0 could answer for the promoted one.
    return len(replicas) if any(each[b"slave-priority"] != b"0" for each in replicas) else 0


def _age(instance: Instance) -> float:
    """Since the sentinel began its record afresh, or saw its role change."""
    return int(instance[b"role-reported-time"]) / 1000


def _silence(instance: Instance) -> float:
    return int(instance[b"last-ok-ping-reply"]) / 1000


def _answers(instance: Instance, within: float) -> bool:
    is_down = {b"s_down", b"disconnected"}.intersection(instance[b"flags"].split(b","))
    return not is_down and _silence(instance) <= within


def _is_linked(replica: Instance) -> bool:
    return replica[b"master-link-status"] == b"ok" and _answers(replica, PROMOTABLE_FOR)


def _is_heir(replica: Instance, longest_down: float) -> bool:
    if not replica[b"runid"]:  # After a failover it has to ask each replica afresh.
        return _age(replica) < GONE_AFTER
    down_for = int(replica[b"master-link-down-time"]) / 1000  # -1 if it was never up.
    was_linked = replica[b"master-host"] != b"?" and 0 <= down_for <= longest_down
    is_fit = was_linked and replica[b"slave-priority"] != b"0" and _answers(replica, PROMOTABLE_FOR)
    return is_fit or b"promoted" in replica[b"flags"]


def _read_unannounced(infos: Any, announced: set[bytes], repointing: bool) -> list[Instance]:
    """Those that are up, in the shape of the listed ones, from each replica's last INFO."""
    fresh = (text for age, text in infos if text and age / 1000 < INFO_PERIOD + GONE_AFTER)
    said = (dict(line.partition(b":")[::2] for line in text.splitlines()) for text in fresh)
    return [
        {
            b"ip": info[b"run_id"],
            b"port": info[b"tcp_port"],
            b"runid": info[b"run_id"],
            b"flags": b"promoted" if info[b"role"] == b"master" else b"slave",
            b"last-ok-ping-reply": b"0",
            b"master-host": info.get(b"master_host", b"?"),
            b"master-port": info.get(b"master_port", b"0"),
            b"master-link-status": b"ok" if info.get(b"master_link_status") == b"up" else b"err",
            b"master-link-down-time": info.get(b"master_link_down_since_seconds", b"0") + b"000",
            b"slave-priority": info.get(b"slave_priority", b"0"),
        }
        for info in said
        if info[b"run_id"] not in announced and not (repointing and info[b"role"] == b"master")
    ]
