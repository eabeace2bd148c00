package io.crossdock.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;

/**
 * A list of levels, spelled with {@code /} between them. A level may be empty and may hold any other character. Reusing
 * one instance for consecutive publishes saves a lookup.
 */
public final class Topic implements Address {
    private final String name;
    private final byte[] utf8;

    private Topic(String name, byte[] utf8) {
        if (name.isEmpty()) {
            throw Refusal.invalid("a topic cannot be empty");
        }
        this.name = name;
        this.utf8 = utf8;
    }

    public static Topic of(String name) {
        return new Topic(name, name.getBytes(UTF_8));
    }

    /** Keeps the array, which must be valid UTF-8. */
    public static Topic ofUtf8(byte[] utf8) {
        return new Topic(new String(utf8, UTF_8), utf8);
    }

    @Override
    public String name() {
        return name;
    }

    /** Shared: do not change it. */
    public byte[] utf8() {
        return utf8;
    }

    /**
     * Whether it is under {@code $SYS}, where clients expect the broker's own word. As in Mosquitto, the topic on which one of its
     * bridges reports its state is an exception; that bridge could not connect otherwise.
     */
    public boolean isSystem() {
        return name.startsWith("$SYS")
                && (name.length() == 4 || name.charAt(4) == '/')
                && !name.matches("\\$SYS/broker/connection/[^/]*/state");
    }

    public String[] levels() {
        return name.split("/", -1);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Topic topic && name.equals(topic.name);
    }

    @Override
    public int hashCode() {
        return name.hashCode();
    }

    @Override
    public String toString() {
        return "topic://" + name;
    }
}
