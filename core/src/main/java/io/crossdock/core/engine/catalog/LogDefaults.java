package io.crossdock.core.engine.catalog;

import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Settings;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Settings by name pattern, which hold below a log's own. They are stored as resources. */
public record LogDefaults(ResourceCatalog resources) {
    public static final String KIND = "log-defaults";

    public Map<String, Settings> all() {
        return resources.all(KIND);
    }

    /** The longer pattern wins. */
    public Settings inherited(String log) {
        return all().entrySet().stream()
                .filter(rule -> new NamePattern(rule.getKey()).matches(log))
                .sorted(Comparator.comparingInt(rule -> rule.getKey().length()))
                .map(Map.Entry::getValue)
                .reduce(Settings.NONE, (shorter, longer) -> longer.over(shorter));
    }

    /** A stream takes none, since its client states its settings and compares them at each declare. */
    private Settings inherited(LogSpec log) {
        return log.isStream() ? Settings.NONE : inherited(log.name());
    }

    /** More partitions would move keys, so a new log takes that default as its own, and no later one reaches it. */
    LogSpec ofNew(LogSpec stated) {
        Settings inherited = inherited(stated);
        return inherited.has(LogSettings.PARTITIONS) && !stated.settings().has(LogSettings.PARTITIONS)
                ? stated.with(LogSettings.PARTITIONS, inherited.get(LogSettings.PARTITIONS))
                : stated;
    }

    LogDefinition resolve(long id, List<Integer> shards, Owner owner, LogSpec stated) {
        Map<String, String> inherited = new HashMap<>(inherited(stated).values());
        inherited.remove(LogSettings.PARTITIONS.key());
        return new LogDefinition(
                id, shards, owner, stated.withSettings(stated.settings().over(new Settings(inherited))), stated);
    }
}
