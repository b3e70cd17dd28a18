using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Threading.Tasks;
using Newtonsoft.Json.Linq;

namespace Live
{
    public sealed class LiveOptions
    {
        /// <summary>A token that does not change. Never put the admin key in a game.</summary>
        public string Token { get; set; }

        /// <summary>Gives a fresh token. It is called again before that expires, and after it is refused.</summary>
        public Func<Task<string>> TokenSource { get; set; }

        /// <summary>Signs in as a guest, whose secret is kept in this file.</summary>
        public string GuestFile { get; set; }

        /// <summary>The silence after which a request or a socket counts as lost.</summary>
        public TimeSpan Timeout { get; set; } = TimeSpan.FromSeconds(20);

        /// <summary>How long to keep trying a request. Views and the queue never give up.</summary>
        public TimeSpan RetryFor { get; set; } = TimeSpan.FromSeconds(30);
    }

    public sealed class Submission
    {
        public decimal Score { get; set; }

        /// <summary>By default, the player that the token stands for.</summary>
        public string Player { get; set; }

        public string Name { get; set; }

        /// <summary>One for each of the board's, as a `decimal[]`, or a `decimal?[]` with null for one that is missing.</summary>
        public IEnumerable Subscores { get; set; }

        public IEnumerable<string> Groups { get; set; }
        public JObject Meta { get; set; }

        /// <summary>Not with a player's token.</summary>
        public DateTimeOffset? At { get; set; }

        public string Id { get; set; }

        public Submission(decimal score)
        {
            Score = score;
        }

        internal JObject ToJson() => new JObject
        {
            ["player"] = Player,
            ["score"] = Score,
            ["name"] = Name,
            ["subscores"] = ExactJson.ListOrNull(Subscores),
            ["groups"] = ExactJson.ListOrNull(Groups),
            ["meta"] = Meta?.DeepClone(),
            ["at"] = At?.ToString("yyyy-MM-dd'T'HH:mm:ss.ffffffzzz", CultureInfo.InvariantCulture),
            ["id"] = Id,
        }.WithoutNulls();
    }

    /// <summary>Which of a board's rankings. By default, the whole board in its first window's current period.</summary>
    public sealed class Scope
    {
        public string Window { get; set; }
        public string Period { get; set; }
        public string Group { get; set; }

        /// <summary>On a board with leagues, the cohort that this player is in.</summary>
        public string CohortOf { get; set; }

        /// <summary>"public" shows a host a frozen board as its audience sees it.</summary>
        public string Audience { get; set; }

        internal static JObject AddTo(JObject query, Scope scope)
        {
            query["window"] = scope?.Window;
            query["period"] = scope?.Period;
            query["group"] = scope?.Group;
            query["cohort_of"] = scope?.CohortOf;
            query["audience"] = scope?.Audience;
            return query.WithoutNulls();
        }
    }

    /// <summary>The rows that a live view shows.</summary>
    public sealed class ViewOf
    {
        internal JObject Fields { get; }

        private ViewOf(JObject fields)
        {
            Fields = fields;
        }

        public static ViewOf Top(int limit = 100, long start = 1) =>
            new ViewOf(new JObject { ["view"] = "top", ["limit"] = limit, ["start"] = start });

        /// <summary>A player and their neighbours. By default, the player that the token stands for.</summary>
        public static ViewOf Around(int radius = 5, string player = null) =>
            new ViewOf(new JObject { ["view"] = "around", ["radius"] = radius, ["player"] = player });

        public static ViewOf Friends(IEnumerable<string> players) =>
            new ViewOf(new JObject { ["view"] = "friends", ["players"] = new JArray(players) });
    }
}
