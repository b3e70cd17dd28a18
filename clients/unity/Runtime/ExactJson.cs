using System.Collections;
using System.IO;
using Newtonsoft.Json;
using Newtonsoft.Json.Linq;

namespace Live
{
    /// <summary>JSON in and out. A fraction is a decimal, so that a score keeps every digit.</summary>
    internal static class ExactJson
    {
        public static JObject Parse(string text)
        {
            using (var reader = new ExactReader(text)) return JObject.Load(reader);
        }

        public static string Write(JToken value) => value.ToString(Formatting.None);

        public static JArray ListOrNull(IEnumerable values) => values == null ? null : new JArray(values);

        /// <summary>Removes the fields that are null, which the server would take as unset anyway.</summary>
        public static JObject WithoutNulls(this JObject fields)
        {
            var kept = new JObject();
            foreach (var field in fields)
            {
                if (!(field.Value is JValue plain && plain.Value == null)) kept[field.Key] = field.Value;
            }
            return kept;
        }

        /// <summary>Reads doubles only inside `meta` and `limits`, whose numbers may be too large for a decimal.</summary>
        private sealed class ExactReader : JsonTextReader
        {
            private int freeFormDepth = -1;

            public ExactReader(string text) : base(new StringReader(text))
            {
                // Otherwise a player whose name looks like a date would be given another.
                DateParseHandling = DateParseHandling.None;
                FloatParseHandling = FloatParseHandling.Decimal;
            }

            public override bool Read()
            {
                var field = TokenType == JsonToken.PropertyName ? (string)Value : null;
                if (!base.Read()) return false;
                if (TokenType == JsonToken.StartObject && freeFormDepth < 0 && IsFreeForm(field)) freeFormDepth = Depth;
                if (TokenType == JsonToken.EndObject && Depth == freeFormDepth) freeFormDepth = -1;
                FloatParseHandling = freeFormDepth < 0 ? FloatParseHandling.Decimal : FloatParseHandling.Double;
                return true;
            }

            // Directly under `boards`, a key is the name of a board.
            private bool IsFreeForm(string field) => (field == "meta" || field == "limits") && Path != "boards." + field;
        }
    }
}
