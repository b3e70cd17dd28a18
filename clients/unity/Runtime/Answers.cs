using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using Newtonsoft.Json.Linq;

namespace Live
{
    /// <summary>
    /// Something that the server said. Its fields are read by name and not by reflection, so that Unity's
    /// code stripping cannot remove them.
    /// </summary>
    public abstract class Answer
    {
        /// <summary>All of it, with any field that has no property here.</summary>
        public JObject Json { get; }

        internal Answer(JObject json)
        {
            Json = json;
        }

        internal bool Flag(string field) => (bool?)Json[field] ?? false;

        internal DateTimeOffset? Time(string field) =>
            (string)Json[field] is string text
                ? DateTimeOffset.Parse(text, CultureInfo.InvariantCulture)
                : (DateTimeOffset?)null;

        internal IReadOnlyList<T> List<T>(string field, Func<JToken, T> read) =>
            (Json[field] as JArray ?? new JArray()).Select(read).ToList();
    }

    /// <summary>A player's result and rank.</summary>
    public sealed class Entry : Answer
    {
        internal Entry(JObject json) : base(json) { }

        public long Rank => (long)Json["rank"];
        public string Player => (string)Json["player"];
        public string Name => (string)Json["name"];
        public decimal Score => (decimal)Json["score"];
        public IReadOnlyList<decimal?> Subscores => List("subscores", value => (decimal?)value);
        public DateTimeOffset? At => Time("at");
        public JObject Meta => Json["meta"] as JObject;

        /// <summary>Among friends, the rank on the whole board.</summary>
        public long? GlobalRank => (long?)Json["global_rank"];

        /// <summary>In a league's cohort, "promote", "stay" or "relegate". Elsewhere null.</summary>
        public string Zone => (string)Json["zone"];

        /// <summary>The number of players, in the answer to a question about one rank.</summary>
        public long? Total => (long?)Json["total"];

        public decimal? Percentile => (decimal?)Json["percentile"];

        /// <summary>True below a board's `exact_top`. The true rank then lies within <see cref="RankRange"/>.</summary>
        public bool Estimated => Flag("estimated");

        public IReadOnlyList<long> RankRange => List("rank_range", value => (long)value);

        /// <summary>On a derived board, what each source gave.</summary>
        public IReadOnlyDictionary<string, decimal> Parts =>
            (Json["parts"] as JObject ?? new JObject()).Properties().ToDictionary(p => p.Name, p => (decimal)p.Value);

        /// <summary>On a derived board, the sources that did not count.</summary>
        public IReadOnlyList<string> Dropped => List("dropped", value => (string)value);

        /// <summary>On a derived board, the sources whose part is that for a missed round.</summary>
        public IReadOnlyList<string> Missed => List("missed", value => (string)value);

        /// <summary>
        /// Why it is ahead of the next entry of the list, which has the same total: "parts", "countback",
        /// "latest" or "earliest". Otherwise null.
        /// </summary>
        public string AheadBy => (string)Json["ahead_by"];

        /// <summary>True if the score is a derived total that is too large to be exact.</summary>
        public bool Overflow => Flag("overflow");

        /// <summary>Whether <see cref="LiveClient.ReplayAsync"/> has a file for this result.</summary>
        public bool HasReplay => Flag("replay");

        /// <summary>"1,234" for an exact rank, and "≈4,100,000 (top 4%)" for an estimated one.</summary>
        public string FormatRank(IFormatProvider culture = null)
        {
            if (!Estimated) return Rank.ToString("N0", culture);
            long step = 1;
            while (Rank / step >= 1000) step *= 10;
            var about = "\u2248" + ((Rank + step / 2) / step * step).ToString("N0", culture);
            if (Percentile == null) return about;
            var share = Math.Max(100 - Percentile.Value, 0.1m);
            var rounded = Math.Round(share, share < 1 ? 1 : 0, MidpointRounding.AwayFromZero);
            return $"{about} (top {rounded.ToString("0.#", culture)}%)";
        }
    }

    /// <summary>What became of one submission.</summary>
    public sealed class Outcome : Answer
    {
        internal Outcome(JObject json) : base(json) { }

        /// <summary>"applied", "unchanged", "duplicate", "held" or, from the queue, "rejected".</summary>
        public string Status => (string)Json["status"];

        /// <summary>The player's entry now, or null if they have none.</summary>
        public Entry Entry => Json["rank"] == null ? null : new Entry(Json);

        /// <summary>The player's score before, or null if this was their first.</summary>
        public decimal? PreviousScore => (decimal?)Json.SelectToken("previous.score");

        public long? PreviousRank => (long?)Json.SelectToken("previous.rank");

        /// <summary>Whether the score waits for a host's approval, as a duplicate's may too.</summary>
        public bool Held => Status == "held" || Flag("held");

        public League League => League.In(Json);

        /// <summary>What was left out of a score that went through, or null.</summary>
        public OutcomeWarning Warning => Json["warning"] is JObject warning ? new OutcomeWarning(warning) : null;

        /// <summary>Why the score was rejected.</summary>
        public string Code => (string)Json["code"];

        public string Message => (string)Json["message"];
    }

    public sealed class OutcomeWarning : Answer
    {
        internal OutcomeWarning(JObject json) : base(json) { }

        /// <summary>"name_refused" if the board does not allow the name.</summary>
        public string Code => (string)Json["code"];

        public string Message => (string)Json["message"];
    }

    public sealed class League : Answer
    {
        private League(JObject json) : base(json) { }

        internal static League In(JObject answer) => answer["league"] is JObject league ? new League(league) : null;

        public string Tier => (string)Json["tier"];
        public string Cohort => (string)Json["cohort"];
        public long Rank => (long)Json["rank"];

        /// <summary>"promote", "stay" or "relegate".</summary>
        public string Zone => (string)Json["zone"];
    }

    /// <summary>A run of entries in one ranking.</summary>
    public abstract class Ranking : Answer
    {
        internal Ranking(JObject json) : base(json)
        {
            Entries = List("entries", entry => new Entry((JObject)entry));
        }

        public IReadOnlyList<Entry> Entries { get; }
        public string Period => (string)Json["period"];
        public long Total => (long)Json["total"];
    }

    public sealed class Page : Ranking
    {
        internal Page(JObject json) : base(json) { }

        /// <summary>Pass this as `after` for the next page. It is null at the end.</summary>
        public string Next => (string)Json["next"];

        /// <summary>In the answer to a search: whether more players may match than `Total` counts.</summary>
        public bool More => (bool?)Json["more"] ?? false;
    }

    /// <summary>A live view at one moment. Later changes make a new one.</summary>
    public sealed class View : Ranking
    {
        internal View(JObject json, bool connected) : base(json)
        {
            Connected = connected;
        }

        /// <summary>False while the client is reconnecting; the entries are then the last it knew.</summary>
        public bool Connected { get; }

        /// <summary>True while the server cannot bring the view up to date; the entries are then the last it knew.</summary>
        public bool Stale => Flag("stale");

        /// <summary>The place of the first entry.</summary>
        public long First => (long)Json["first"];

        public DateTimeOffset? EndsAt => Time("ends_at");
        public bool Frozen => Flag("frozen");
    }
}
