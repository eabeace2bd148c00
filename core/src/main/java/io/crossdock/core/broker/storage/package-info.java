/** The data folder on the local disk: its files and format, backups, and the check of a stopped node. */
@NullMarked
package io.crossdock.core.broker.storage;

import org.jspecify.annotations.NullMarked;
