package io.crossdock.core.broker.session;

import io.crossdock.core.broker.lock.Locks;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.memory.DefinitionPool;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.crossdock.core.engine.memory.MemoryQuota;
import io.crossdock.core.engine.trace.Watch;
import org.jspecify.annotations.Nullable;

/**
 * What every session of one namespace is given.
 *
 * @param memoryQuota null in {@code default}
 */
public record SessionHost(
        NodeSessions node,
        OpenSessions sessions,
        ClientQuotas quotas,
        Definitions definitions,
        Permissions permissions,
        LimitChecks limits,
        MemoryBudget budget,
        @Nullable MemoryQuota memoryQuota,
        Watch watch,
        Peers peers,
        Locks locks) {
    public Catalog catalog() {
        return definitions.catalog();
    }

    /** Where connections, subscriptions and consumers are charged. */
    public DefinitionPool definitionMemory() {
        return memoryQuota == null ? budget.definitions : memoryQuota.definitions;
    }
}
