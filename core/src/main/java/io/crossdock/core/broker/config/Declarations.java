package io.crossdock.core.broker.config;

import java.util.Map;

/**
 * What a configuration file declares: by section, the fields of each name. See {@link Section}.
 *
 * @param isFile false if there is no file, so that nothing counts as having been removed from it
 */
public record Declarations(Map<String, Map<String, Map<String, ?>>> sections, boolean isFile) {
    public static final Declarations NONE = new Declarations(Map.of(), false);

    /** Prints only the keys, since a field may be a secret. */
    @Override
    public String toString() {
        return "Declarations" + sections.keySet();
    }
}
