package io.crossdock.core.engine.resident;

import io.crossdock.api.QueueSpec;
import io.crossdock.core.engine.catalog.Owner;

/** A resident queue's definition, as it is stored in the journal and travels between nodes. */
public record ResidentQueue(long namespace, long id, Owner owner, QueueSpec spec) {}
