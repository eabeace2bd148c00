package io.crossdock.core.broker.storage;

import io.crossdock.api.Settings;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Which of two sites serves. It is stored with the definitions, so every node and every standby has it.
 *
 * @param term rises with each promotion, and the site with the higher one serves
 * @param supersededBy the term of the site to which this one has yielded, or zero
 * @param forced how many promotions may have lost the end of the data
 * @param former the addresses of the last primary, until it has been told
 */
public record SiteTerm(long term, long supersededBy, int forced, List<String> former) {
    public static final String KIND = "site";
    public static final String NAME = "term";

    /** Any thread may ask. */
    public static SiteTerm of(BrokerCatalog catalog) {
        Map<String, String> values = Objects.requireNonNullElse(
                        catalog.defaultNamespace().resources().find(KIND, NAME), Settings.NONE)
                .values();
        return new SiteTerm(
                Long.parseLong(values.getOrDefault("term", "0")),
                Long.parseLong(values.getOrDefault("supersededBy", "0")),
                Integer.parseInt(values.getOrDefault("forced", "0")),
                Arrays.stream(values.getOrDefault("former", "").split(",", -1))
                        .filter(address -> !address.isEmpty())
                        .toList());
    }

    public boolean isSuperseded() {
        return supersededBy > term;
    }

    public SiteTerm yieldedTo(long other) {
        return new SiteTerm(term, Math.max(supersededBy, other), forced, List.of());
    }

    public Settings stored() {
        return new Settings(Map.of(
                "term",
                Long.toString(term),
                "supersededBy",
                Long.toString(supersededBy),
                "forced",
                Integer.toString(forced),
                "former",
                String.join(",", former)));
    }
}
