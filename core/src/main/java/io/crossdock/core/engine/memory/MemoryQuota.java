package io.crossdock.core.engine.memory;

import io.crossdock.api.admin.NamespaceSettings;
import java.util.Map;
import java.util.stream.Stream;

/**
 * One namespace's part of the budget. Each of its pools is the same fraction of the node's pool of that name, and what it
 * holds counts in the node's as well. Any thread may use it.
 */
public final class MemoryQuota {
    public final DefinitionPool definitions;
    public final Pool transactions;
    public final FairPool output;
    final FairPool input;
    final SharedBodies bodies;

    private final MemoryBudget node;
    private volatile long limitBytes;

    MemoryQuota(MemoryBudget node) {
        this.node = node;
        definitions = new DefinitionPool(node.definitions);
        transactions = new Pool("transactions", NamespaceSettings.MAX_MEMORY, node.transactions.limitBytes());
        input = partOf(node.input);
        output = partOf(node.output);
        bodies = new SharedBodies(output);
        limitBytes = wholeBytes();
    }

    private static FairPool partOf(FairPool whole) {
        return new FairPool(whole.name(), NamespaceSettings.MAX_MEMORY, whole.limitBytes(), 0, whole.stallMillis);
    }

    /** The sum of the node's pools that it has a part of. */
    public long wholeBytes() {
        return Stream.of(node.definitions, node.transactions, node.input, node.output)
                .mapToLong(Pool::limitBytes)
                .sum();
    }

    public void setLimit(long sizeBytes) {
        limitBytes = Math.min(sizeBytes, wholeBytes());
        double fraction = (double) limitBytes / wholeBytes();
        Map.of(definitions, node.definitions, transactions, node.transactions, input, node.input, output, node.output)
                .forEach((part, whole) -> part.resize((long) (whole.limitBytes() * fraction)));
    }

    public long limitBytes() {
        return limitBytes;
    }

    public long usedBytes() {
        return Stream.of(definitions, transactions, input, output)
                .mapToLong(Pool::usedBytes)
                .sum();
    }
}
