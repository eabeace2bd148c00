package io.crossdock.api.admin;

import io.crossdock.api.Address;
import io.crossdock.api.Namespace;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.TypedNames;
import io.crossdock.api.Values;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Shows one namespace's topics in another, or lends it a queue or a log.
 *
 * @param address in {@code from}: a topic filter, a queue or a log
 * @param as what that is called in {@code to}
 * @param rights for a queue or a log: {@link #SEND}, {@link #RECEIVE} or both
 */
public record ShareSpec(String name, String from, String address, String to, String as, List<String> rights) {
    public static final String SEND = "send";
    public static final String RECEIVE = "receive";

    private static final String TOPIC = "topic://";
    private static final Pattern NAME = Pattern.compile("[a-zA-Z0-9][\\w.-]{0,99}");
    private static final List<String> FIELDS = List.of("from", "address", "to", "as", "rights");

    public ShareSpec {
        rights = rights.stream().distinct().toList();
    }

    /** Reads fields as JSON or YAML gives them, and throws a refusal that names the first mistake. */
    public static ShareSpec parse(String name, Map<String, ?> fields) {
        for (String field : fields.keySet()) {
            if (!FIELDS.contains(field)) {
                throw Refusal.invalid("unknown field " + Text.quote(field) + Settings.hint(field, FIELDS.stream()));
            }
        }
        Object rights = fields.get("rights");
        Stream<?> listed = rights instanceof List<?> items ? items.stream() : Stream.ofNullable(rights);
        ShareSpec spec = new ShareSpec(
                name,
                text(fields, "from"),
                text(fields, "address"),
                text(fields, "to"),
                text(fields, fields.get("as") == null ? "address" : "as"),
                listed.map(Values::text).toList());
        spec.check();
        return spec;
    }

    private static String text(Map<String, ?> fields, String field) {
        if (fields.get(field) instanceof String text) {
            return text;
        }
        throw Refusal.invalid(field + ": must be given, as text");
    }

    /** As {@link #parse} reads them. */
    public Map<String, Object> fields() {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("from", from);
        fields.put("address", address);
        fields.put("to", to);
        fields.put("as", as);
        if (!isOfTopics()) {
            fields.put("rights", rights);
        }
        return fields;
    }

    public boolean isOfTopics() {
        return address.startsWith(TOPIC);
    }

    /** Only for a share of topics. */
    public TopicMapping topics() {
        return new TopicMapping(filter(address), filter(as));
    }

    private static TopicFilter filter(String address) {
        return TopicFilter.parse(address.substring(TOPIC.length()));
    }

    /** Throws a refusal that names the first mistake. */
    public void check() {
        if (!NAME.matcher(name).matches()) {
            throw Refusal.invalid(
                    "the name " + Text.quote(name) + " must be 1 to 100 letters, digits, '.', '_' or '-'");
        }
        if (Namespace.checkName(from).equals(Namespace.checkName(to))) {
            throw Refusal.invalid("to: must be another namespace than from");
        }
        if (!scheme("address", address).equals(scheme("as", as))) {
            throw Refusal.invalid("as: must be the same kind of address as " + Text.quote(address));
        }
        if (isOfTopics() && !rights.isEmpty()) {
            throw Refusal.invalid("rights: topics are only shown, so share them back for the other direction");
        }
        if (isOfTopics() && !topics().keepsWildcards()) {
            throw Refusal.invalid("as: from its first wildcard on, it must be the same as " + Text.quote(address));
        }
        if (!isOfTopics() && (rights.isEmpty() || !List.of(SEND, RECEIVE).containsAll(rights))) {
            throw Refusal.invalid("rights: must list send, receive or both");
        }
    }

    private static String scheme(String field, String address) {
        try {
            if (!address.matches("(?s)(topic|queue|log)://[^$].*")) {
                throw Refusal.invalid(
                        Text.quote(address) + " must start with topic://, queue:// or log://, and its name not with $");
            }
            TypedNames.checkAddress(address);
            if (!address.startsWith(TOPIC) && Address.parse(address).name().contains("*")) {
                throw Refusal.invalid("a share lends one queue or log, so its name cannot be a pattern");
            }
        } catch (Refusal refusal) {
            throw refusal.within(field);
        }
        return address.substring(0, address.indexOf(':'));
    }
}
