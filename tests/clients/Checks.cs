// Uses the generated client. test_csharp.py names the method to run, which throws if it fails.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Net.Http;
using Leaderboard.Api;
using Leaderboard.Client;
using Leaderboard.Model;
using Newtonsoft.Json;
using Newtonsoft.Json.Linq;

public static class Checks
{
    const long Steam = 76561198000000001;

    static string server, name;
    static Configuration admin;
    static HttpClient http;

    static BoardsApi Boards => new BoardsApi(http, admin);
    static ReadsApi Reads => new ReadsApi(http, admin);
    static ScoresApi Scores => new ScoresApi(http, admin);

    public static void Main(string[] arguments)
    {
        name = arguments[0]; // Also the name of its board.
        server = arguments[1];
        admin = new Configuration { BasePath = server, AccessToken = arguments[2] };
        // Mono often crashes at exit if a connection is still open.
        using (http = new HttpClient()) typeof(Checks).GetMethod(name).Invoke(null, null);
    }

    static void Same(object expected, object actual)
    {
        string wanted = JsonConvert.SerializeObject(expected), got = JsonConvert.SerializeObject(actual);
        if (wanted != got) throw new Exception($"expected {wanted}, but got {got}");
    }

    static Result Submit(SingleSubmission submission) => Scores.Submit(name, submission);

    static int StatusOf(SingleSubmission submission)
    {
        try { Submit(submission); return 200; }
        catch (ApiException error) { return error.ErrorCode; }
    }

    public static void Manual() => Game.Play(http, server).Wait();

    public static void UnsetFieldsAreNotSent()
    {
        Same(new { }, new Rules());
        Same(new { }, new Amendment());
        Same(new { }, new Description());
        Same(new { }, new MoreAttempts());
        Same(new { score = 1 }, new OwnScore(score: 1));
        Same(new { score = 1 }, new Correction(score: 1));
        Same(new { score = 1, key = "ana" }, new SingleSubmission(score: 1, key: "ana"));
        Same(new { name = "Laps" }, new NewColumn(name: "Laps"));
    }

    public static void SecondSubmitKeepsData()
    {
        Boards.PutBoard(name, new Rules());
        Submit(new SingleSubmission(key: "ana", score: 1, data: new { car = "red" }));
        Same(2, Submit(new SingleSubmission(key: "ana", score: 2)).Score);
        Same(new { car = "red" }, Reads.GetEntry(name, "ana").Data);
    }

    public static void AlterChangesOneRule()
    {
        var rules = Boards.PutBoard(name, new Rules(history: 600, maxScore: 99, attempts: 3, settles: true)).Rules;
        Submit(new SingleSubmission(key: "ana", score: 1));
        rules["attempts"] = 5;
        Same(rules, Boards.AlterBoard(name, new Rules(attempts: 5)).Rules);
        Same(rules, Boards.PutBoard(name, new Rules()).Rules);
        Same(1, new UndoingApi(http, admin).GetHistory(name, "ana").Submits.Count);
    }

    public static void ZeroAndFalseAreSent()
    {
        Boards.PutBoard(name, new Rules(settles: true, attempts: 9));
        var rules = Boards.AlterBoard(name, new Rules(minScore: 0, settles: false)).Rules;
        Same(new object[] { 0, false }, new[] { rules["min_score"], rules["settles"] });
        Same(9, new TournamentsApi(http, admin).GrantAttempts(name, "ana", moreAttempts: new MoreAttempts(count: 0)).Left);
        var columns = new List<NewColumn> { new NewColumn(name: "Laps", decimals: 0) };
        Same(0, Boards.PutDisplay(name, new Description(columns: columns)).Columns[0].Decimals);
        Same(0, Submit(new SingleSubmission(key: "ana", score: 0)).Score);
        Same(200, StatusOf(new SingleSubmission(key: "ana", score: 1, expect: 0)));
        Same(409, StatusOf(new SingleSubmission(key: "ana", score: 2, expect: 0)));
    }

    public static void ValuesAreTakenAwayWithoutNull()
    {
        var clan = new List<string> { "clan" };
        Boards.PutBoard(name, new Rules(maxScore: 99, segments: clan));
        var noMaximum = new Rules(clear: new List<Rules.ClearEnum> { Rules.ClearEnum.MaxScore });
        Same(null, Boards.AlterBoard(name, noMaximum).Rules["max_score"]);

        var owls = new Dictionary<string, string> { ["clan"] = "owls" };
        var first = new SingleSubmission(key: "ana", score: 1, expect: "none", data: "replay", segments: owls);
        Same(new[] { 200, 409 }, new[] { StatusOf(first), StatusOf(first) });

        var data = new List<Amendment.ClearEnum> { Amendment.ClearEnum.Data };
        new ModerationApi(http, admin).Amend(name, "ana", amendment: new Amendment(clear: data, clearSegments: clan));
        var entry = Reads.GetEntry(name, "ana");
        Same(new object[] { null, new { } }, new[] { entry.Data, entry.Segments });
    }

    public static void LargeNumbersAreExact()
    {
        const long score = 9007199254740991;
        Boards.PutBoard(name, new Rules(keys: Rules.KeysEnum.Int, attempts: 5000000000));
        Submit(new SingleSubmission(key: Steam, score: 3000000000));
        var entry = Reads.GetTop(name).VarEntries[0];
        Same(new[] { Steam, 3000000000 }, new[] { Convert.ToInt64(entry.Key), Convert.ToInt64(entry.Score) });
        Same(3000000000, Submit(new SingleSubmission(key: entry.Key, score: score)).PreviousScore);
        Same(4999999998, new TournamentsApi(http, admin).GetAttempts(name, Steam.ToString()).Left);

        Submit(new SingleSubmission(key: 7, score: score - 1));
        Same(new object[] { Steam.ToString(), 7 }, Reads.GetTop(name).VarEntries.Select(each => each.Key));
        Same(1, Reads.GetCount(name, low: score).VarCount);
    }

    public static void UnionsTakeEachForm()
    {
        var opens = new DateTime(2020, 1, 1, 0, 0, 0, DateTimeKind.Utc);
        var league = new Rules(
            order: new[] { "high", "low" }, cycle: "yearly", opens: opens,
            tiers: new List<string> { "bronze", "gold" }, size: new[] { 30, 20 }, promote: 5);
        Same(1577836800, Boards.PutBoard(name, league).Rules["opens"]);
        Submit(new SingleSubmission(key: "ana", score: new[] { 3, 61.5 }));
        Same(61.5, ((JArray)Reads.GetEntry(name, "ana").Score)[1]);

        var season = name + ":season";
        Same(3600, Boards.PutBoard(season, new Rules(cycle: 3600, start: 1577836800)).Rules["cycle"]);
        var scores = new Dictionary<string, object> { [name] = new[] { 4, 70 }, [season] = new BoardScore(score: 2.5) };
        Same(2.5, Scores.SubmitToBoards(new Spread(key: "ana", scores: scores)).VarResults[season].Score);
    }

    public static void EveryReadIsUnderstood()
    {
        var tiers = new List<string> { "bronze" };
        Boards.PutBoard(name, new Rules(cycle: "yearly", tiers: tiers, size: 30, feed: 600));
        var match = new List<BoardSubmission> { new BoardSubmission(board: name, key: "ana", score: 1.5) };
        Same(null, Scores.Commit(new Commit(submissions: match)).Results[0].PreviousRank);
        Same(1, Scores.SubmitMany(name, new Batch(new List<Submission> { new Submission(key: "bo", score: 9) })).VarApplied);
        var profiles = new ProfilesApi(http, admin);
        profiles.PutProfile("ana", new { name = "Ana" });

        Same(new { name = "Ana" }, Reads.GetPage(name, profiles: true).Entries[1].Profile);
        Same(2, Reads.GetAround(name, "ana").Entries.Count);
        Same(2, Reads.GetAmong(name, key: new List<string> { "ana", "bo" }).VarEntries.Count);
        Same(1, Reads.PostAmong(name, new Friends(new List<object> { "ana" }, rerank: true)).VarEntries[0].Rank);
        Same(2, Reads.GetRankFor(name, new List<decimal> { 2.5m }).VarRank);
        Same(2, Reads.GetHistogram(name).Bins.Sum(bin => bin.Count));
        Same(100.0, Reads.GetPercentile(name, "bo").VarPercentile);
        Same("bo", Reads.Search(name, "bo").Entries[0].Key);
        Same(1, Boards.ListPeriods(name).VarPeriods.Count);
        Same("bronze", new LeaguesApi(http, admin).GetSeat(name, "ana").Tier);
        Same(new[] { "ana", "bo" }, new FollowingApi(http, admin).GetChanges(name).VarChanges.Select(each => each.Key));
        Same(1.5, profiles.GetPlayerEntries("ana", prefix: name).Entries[name].Score);
        Same("ana", profiles.ExportPlayer("ana").VarExports[0]["key"]);
    }
}
