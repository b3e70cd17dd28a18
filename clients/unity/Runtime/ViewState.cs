using System.Collections.Generic;
using System.Linq;
using Newtonsoft.Json.Linq;

namespace Live
{
    /// <summary>Applies one view's snapshots and diffs. It does no I/O.</summary>
    internal sealed class ViewState
    {
        private static readonly string[] NotOfTheView = { "type", "ref", "view", "rows", "remove", "put" };
        private static readonly string[] Estimate = { "estimated", "rank_range", "percentile" };

        private JObject fields = new JObject();
        private List<JObject> rows = new List<JObject>();

        /// <summary>Returns false for a message that is neither a snapshot nor a diff.</summary>
        public bool Receive(JObject message)
        {
            var type = (string)message["type"];
            if (type == "snapshot")
            {
                fields = new JObject();
                rows = message["rows"].Cast<JObject>().ToList();
            }
            else if (type == "diff")
            {
                var put = (message["put"] ?? new JArray()).Cast<JObject>().ToList();
                var gone = new HashSet<string>((message["remove"] ?? new JArray()).Select(player => (string)player));
                gone.UnionWith(put.Select(row => (string)row["player"]));
                rows.RemoveAll(row => gone.Contains((string)row["player"]));
                foreach (var row in put) rows.Insert((int)row["index"], row);
            }
            else
            {
                return false;
            }
            foreach (var field in message)
            {
                if (!NotOfTheView.Contains(field.Key)) fields[field.Key] = field.Value;
            }
            return true;
        }

        public View ToView(bool connected)
        {
            var first = (long)fields["first"];
            var ranks = fields["ranks"] as JArray;
            var zones = fields["zones"] as JArray;
            var entries = new JArray();
            for (var i = 0; i < rows.Count; i++)
            {
                var entry = (JObject)rows[i].DeepClone();
                entry.Remove("index");
                entry["rank"] = ranks == null ? first + i : (long)ranks[i];
                if (zones != null) entry["zone"] = (string)zones[i];
                if ((bool?)fields["estimated"] == true)
                {
                    foreach (var field in Estimate) entry[field] = fields[field];
                }
                entries.Add(entry);
            }
            var view = (JObject)fields.DeepClone();
            view["entries"] = entries;
            return new View(view, connected);
        }
    }
}
