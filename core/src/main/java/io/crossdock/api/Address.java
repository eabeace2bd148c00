package io.crossdock.api;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a message is sent: a topic, a queue, a log or an exchange. It prints as {@code queue://NAME} and so on. */
public sealed interface Address permits Topic, Address.Queue, Address.Log, Address.Exchange {
    String name();

    /** Reads {@code topic://a/b}, {@code queue://NAME}, {@code log://NAME} or {@code space://NAME/KEY}. */
    static Address parse(String text) {
        int split = text.indexOf("://");
        String name = text.substring(split < 0 ? 0 : split + 3);
        return switch (split < 0 ? "" : text.substring(0, split)) {
            case "topic" -> Topic.of(name);
            case "queue" -> new Queue(name);
            case "log" -> new Log(name);
            case "space" -> Exchange.parse(name);
            default -> throw Refusal.invalid(Text.quote(text) + " must start with topic://, queue:// or log://");
        };
    }

    /** A queue's name is opaque. */
    record Queue(String name) implements Address {
        public Queue {
            if (name.isEmpty()) {
                throw Refusal.invalid("a queue name cannot be empty");
            }
        }

        @Override
        public String toString() {
            return "queue://" + name;
        }
    }

    /** A log's name follows Kafka's rules for a topic. */
    record Log(String name) implements Address {
        private static final Pattern LEGAL = Pattern.compile("[a-zA-Z0-9._-]{1,249}");

        public Log {
            if (!isLegal(name)) {
                throw Refusal.invalid(
                        "the log name " + Text.quote(name) + " must be 1 to 249 letters, digits, '.', '_' or '-'");
            }
        }

        public static boolean isLegal(String name) {
            return LEGAL.matcher(name).matches() && !name.equals(".") && !name.equals("..");
        }

        @Override
        public String toString() {
            return "log://" + name;
        }
    }

    /**
     * An exchange, with the key that it routes by.
     *
     * @param otherKeys further keys, which no receiver is shown
     */
    record Exchange(String name, String key, List<String> otherKeys) implements Address {
        public Exchange {
            if (name.isEmpty()) {
                throw Refusal.invalid("the name of a space cannot be empty");
            }
            otherKeys = List.copyOf(otherKeys);
        }

        public Exchange(String name, String key) {
            this(name, key, List.of());
        }

        public static Exchange named(String name) {
            return new Exchange(name, "");
        }

        /** Reads what {@link #path} writes. */
        public static Exchange parse(String path) {
            String[] parts = path.split("/", 2);
            return new Exchange(parts[0].replace("%2F", "/").replace("%25", "%"), parts.length > 1 ? parts[1] : "");
        }

        /** Turns a key into a topic's name, or back: dots and slashes change places. */
        public static String respell(String text) {
            char[] chars = text.toCharArray();
            for (int i = 0; i < chars.length; i++) {
                chars[i] = chars[i] == '.' ? '/' : chars[i] == '/' ? '.' : chars[i];
            }
            return new String(chars);
        }

        /** A topic's key in an exchange that is mounted here, or null if the topic is elsewhere. */
        public static @Nullable String keyBelow(String mount, Topic topic) {
            if (topic.name().equals(mount)) {
                return "";
            }
            String start = mount.isEmpty() ? "" : mount + "/";
            return topic.name().startsWith(start) ? respell(topic.name().substring(start.length())) : null;
        }

        public List<String> keys() {
            return Stream.concat(Stream.of(key), otherKeys.stream()).toList();
        }

        /** {@code NAME/KEY}, with slashes in the name percent-encoded. */
        public String path() {
            return name.replace("%", "%25").replace("/", "%2F") + (key.isEmpty() ? "" : "/" + key);
        }

        @Override
        public String toString() {
            return "space://" + path();
        }
    }
}
