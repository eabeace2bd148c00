package io.crossdock.core.engine.catalog;

/** A pattern over the names of queues or logs, in which {@code *} stands for any text. */
public record NamePattern(String text) {
    public boolean matches(String name) {
        return matches(parts(), name);
    }

    /** The text between the stars. */
    public String[] parts() {
        return text.split("\\*", -1);
    }

    public static boolean matches(String[] parts, String name) {
        if (parts.length == 1 || !name.startsWith(parts[0])) {
            return parts.length == 1 && name.equals(parts[0]);
        }
        int at = parts[0].length();
        for (int i = 1; i < parts.length - 1; i++) {
            int found = name.indexOf(parts[i], at);
            if (found < 0) {
                return false;
            }
            at = found + parts[i].length();
        }
        String last = parts[parts.length - 1];
        return name.length() - last.length() >= at && name.endsWith(last);
    }
}
