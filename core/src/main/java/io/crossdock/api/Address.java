package io.crossdock.api;

import java.util.regex.Pattern;

/** Where a message is sent: a topic, a queue or a log. It prints as {@code queue://NAME} and so on. */
public sealed interface Address permits Topic, Address.Queue, Address.Log {
    String name();

    /** Reads {@code topic://a/b}, {@code queue://NAME} or {@code log://NAME}. */
    static Address parse(String text) {
        int split = text.indexOf("://");
        String name = text.substring(split < 0 ? 0 : split + 3);
        return switch (split < 0 ? "" : text.substring(0, split)) {
            case "topic" -> Topic.of(name);
            case "queue" -> new Queue(name);
            case "log" -> new Log(name);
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
            if (!LEGAL.matcher(name).matches() || name.equals(".") || name.equals("..")) {
                throw Refusal.invalid(
                        "the log name " + Text.quote(name) + " must be 1 to 249 letters, digits, '.', '_' or '-'");
            }
        }

        @Override
        public String toString() {
            return "log://" + name;
        }
    }
}
