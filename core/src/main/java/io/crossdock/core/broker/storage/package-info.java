/** Whole data folders: backups, and checking a stopped node's files. */
@NullMarked
package io.crossdock.core.broker.storage;

import org.jspecify.annotations.NullMarked;
