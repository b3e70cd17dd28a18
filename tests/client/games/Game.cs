// The game of the C# client. Its one argument is the folder in which it saves. Like an engine, it has one main
// thread with a synchronization context, and it crashes if it is called back on any other.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Live;
using Newtonsoft.Json;
using Newtonsoft.Json.Linq;

class Game : SynchronizationContext
{
    readonly BlockingCollection<Action> frames = new BlockingCollection<Action>();
    readonly Thread main = Thread.CurrentThread;
    readonly Dictionary<int, IDisposable> watches = new Dictionary<int, IDisposable>();
    string folder;
    LiveClient client;
    ScoreQueue queue;

    static void Main(string[] arguments)
    {
        // Here a fraction is written with a comma, which must never reach the server.
        CultureInfo.DefaultThreadCurrentCulture = CultureInfo.CurrentCulture = new CultureInfo("de-DE");
        Console.InputEncoding = Console.OutputEncoding = new UTF8Encoding(false);
        var game = new Game { folder = arguments[0] };
        SetSynchronizationContext(game);
        game.Play();
        foreach (var frame in game.frames.GetConsumingEnumerable()) frame();
    }

    public override void Post(SendOrPostCallback callback, object state) => frames.Add(() => callback(state));

    async void Play()
    {
        while (await Task.Run(() => Console.ReadLine()) is string line)
        {
            var reader = new JsonTextReader(new StringReader(line)) { FloatParseHandling = FloatParseHandling.Decimal };
            reader.DateParseHandling = DateParseHandling.None;
            try
            {
                Say(new { answer = await Obey(JObject.Load(reader)) });
            }
            catch (LiveException error)
            {
                Say(new { refusal = error.Code });
            }
        }
        client.Dispose();
        Environment.Exit(0);
    }

    async Task<object> Obey(JObject command)
    {
        var board = (string)command["board"];
        var submission = new Submission((decimal?)command["score"] ?? 0) { Name = (string)command["name"] };
        switch ((string)command["do"])
        {
            case "connect":
                var options = new LiveOptions { Token = (string)command["token"] };
                if (command["guest"] != null) options.GuestFile = Path.Combine(folder, "guest");
                if (command["token_file"] != null) options.TokenSource = TokenInFile;
                if (command["timeout"] != null) options.Timeout = TimeSpan.FromSeconds((double)command["timeout"]);
                if (command["retry_for"] != null) options.RetryFor = TimeSpan.FromSeconds((double)command["retry_for"]);
                client = new LiveClient((string)command["url"], options);
                return null;
            case "player":
                return await client.PlayerAsync();
            case "recovery_code":
                return client.RecoveryCode;
            case "recover":
                return await client.RecoverAsync((string)command["code"]);
            case "erase":
                await client.EraseGuestAsync();
                return null;
            case "standings":
                return (await client.StandingsAsync()).ToDictionary(own => own.Key, own => own.Value.Rank);
            case "submit":
                return Summary(await client.SubmitAsync(board, submission));
            case "race_a_tie":
                var subscores = command["subscores"].Select(value => (decimal?)value).ToArray();
                var tied = await client.SubmitAsync(board, new Submission(1) { Subscores = subscores });
                return new object[] { tied.Entry.Subscores, (await client.RankOfScoreAsync(board, 1, subscores)).Rank };
            case "rank":
                return (await client.RankAsync(board))?.Rank;
            case "read":
                return await Read(board, (string)command["friend"]);
            case "join":
                await client.SetGroupsAsync(board, new[] { (string)command["group"] });
                return null;
            case "rename":
                await client.RenameAsync((string)command["name"]);
                return null;
            case "race":
                return await Race(board, (decimal)command["score"], command["ghost"].Select(value => (byte)value).ToArray());
            case "read_league":
                return await ReadLeague(board);
            case "read_total":
                return await ReadTotal(board, (string)command["family"]);
            case "penalise":
                var penalty = new JObject { ["player"] = command["player"], ["amount"] = -1, ["reason"] = "Late" };
                await client.RequestAsync("POST", $"/v1/boards/{board}/adjustments", body: penalty);
                return null;
            case "read_leader":
                var leader = (await client.TopAsync(board)).Entries[0];
                var listed = await client.PartsAsync(board, player: leader.Player);
                return new object[] { leader.Player, leader.AheadBy, leader.Missed, listed["parts"][0]["reason"] };
            case "watch":
                Watch(board, (int?)command["handle"] ?? 0, command);
                return null;
            case "unwatch":
                watches[(int)command["handle"]].Dispose();
                return null;
            case "open_queue":
                queue = client.OpenQueue(Path.Combine(folder, "queue"), (_, left) => Say(new { settled = Summary(left) }));
                return null;
            case "add":
                var outcome = queue.Add(board, submission);
                return command["wait"] != null ? Summary(await outcome) : null;
            case "flush":
                await queue.FlushAsync();
                return null;
            default:
                return queue.Count;
        }
    }

    async Task<JObject> Read(string board, string friend)
    {
        var read = new JObject();
        read["top"] = Ranks(await client.TopAsync(board, 1, scope: new Scope { Group = "eu" }));
        read["around"] = Ranks(await client.AroundAsync(board, 0));
        read["friends"] = Ranks(await client.FriendsAsync(board, new[] { friend }));
        read["search"] = Ranks(await client.SearchAsync(board, "ad"));
        read["prospect"] = (await client.RankOfScoreAsync(board, 7.5m)).Rank;
        read["standing"] = (await client.StandingsAsync(new[] { board }))[board].Rank;
        read["history"] = (await client.HistoryAsync(board))["changes"].Count();
        read["buckets"] = (await client.HistogramAsync(board, 2))["buckets"].Count();
        read["group"] = (await client.GroupsAsync(board))["groups"][0]["group"];
        read["period"] = (await client.PeriodsAsync(board))["periods"][0]["period"];
        read["keep"] = (await client.BoardAsync(board))["keep"];
        return read;
    }

    async Task<object> Race(string board, decimal score, byte[] ghost)
    {
        var kept = await client.UploadReplayAsync(board, await client.SubmitAsync(board, new Submission(score)), ghost);
        var replay = await client.ReplayAsync(board);
        return new object[] { kept, (await client.RankAsync(board)).HasReplay, replay?.Select(value => (int)value) };
    }

    async Task<object> ReadLeague(string board)
    {
        var seat = await client.LeagueAsync(board);
        if (seat == null) return null;
        var outcome = await client.SubmitAsync(board, new Submission(0));
        var player = await client.PlayerAsync();
        var cohort = await client.TopAsync(board, scope: new Scope { CohortOf = player });
        return new
        {
            seat = new object[] { seat.Tier, seat.Cohort, seat.Rank, seat.Zone },
            answered = outcome.League.Zone,
            cohort = Ranks(cohort),
        };
    }

    async Task<object> ReadTotal(string board, string family)
    {
        var entry = await client.RankAsync(board);
        var first = await client.PartsAsync(board, 1);
        var part = (await client.PartsAsync(board, after: (string)first["next"]))["parts"][0];
        var levels = await client.StandingsAsync(new[] { family });
        return new
        {
            parts = entry.Parts,
            dropped = entry.Dropped,
            second = new[] { part["board"], part["value"], part["dropped"] },
            levels = levels.ToDictionary(level => level.Key, level => level.Value?.Rank),
        };
    }

    void Watch(string board, int handle, JObject options)
    {
        var scope = new Scope
        {
            Window = (string)options["window"],
            Period = (string)options["period"],
            Group = (string)options["group"],
            CohortOf = (string)options["cohort_of"],
            Audience = (string)options["audience"],
        };
        var kind = (string)options["view"];
        var rows = kind == "around" ? ViewOf.Around((int?)options["radius"] ?? 5, (string)options["player"])
            : kind == "friends" ? ViewOf.Friends(options["players"].Values<string>())
            : ViewOf.Top((int?)options["limit"] ?? 100, (long?)options["start"] ?? 1);
        watches[handle] = client.Watch(
            board, rows, view => Show(view, handle), error => Say(new { error = error.Code, handle }), scope);
    }

    void Show(View view, int handle) => Say(new
    {
        handle,
        view = new
        {
            first = view.First,
            total = view.Total,
            period = view.Period,
            frozen = view.Frozen,
            connected = view.Connected,
            stale = view.Stale,
            ranks = Ranks(view),
            scores = view.Entries.Select(entry => entry.Score),
            names = view.Entries.Select(entry => entry.Name),
            zones = view.Entries.Select(entry => entry.Zone),
            subscores = view.Entries.Select(entry => entry.Subscores),
            parts = view.Entries.Select(entry => entry.Parts),
            dropped = view.Entries.Select(entry => entry.Dropped),
            shown = view.Entries.Select(entry => entry.FormatRank(CultureInfo.InvariantCulture)),
            ranges = view.Entries.Select(entry => entry.RankRange),
        },
    });

    Task<string> TokenInFile()
    {
        RequireMainThread();
        return Task.FromResult(File.ReadAllText(Path.Combine(folder, "token")));
    }

    void Say(object what)
    {
        RequireMainThread();
        Console.WriteLine(JsonConvert.SerializeObject(what));
    }

    void RequireMainThread()
    {
        if (Thread.CurrentThread == main) return;
        Console.Error.WriteLine("called back on another thread");
        Environment.Exit(1);
    }

    static JArray Ranks(Ranking page) => new JArray(page.Entries.Select(entry => new JArray(entry.Rank, entry.Player)));

    static object[] Summary(Outcome outcome) => outcome.Warning is OutcomeWarning warning
        ? new object[] { outcome.Status, outcome.Entry?.Score, outcome.Code, warning.Code, warning.Message }
        : new object[] { outcome.Status, outcome.Entry?.Score, outcome.Code };
}
