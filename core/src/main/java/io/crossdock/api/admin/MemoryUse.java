package io.crossdock.api.admin;

/** One part of one node's memory budget, and how many requests wait for room in it. */
public record MemoryUse(int node, String part, long usedBytes, long limitBytes, int waiting) {}
