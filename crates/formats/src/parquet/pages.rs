//! Gives the library a file's pages. Each page's bytes are freed once it is read, and no page may
//! hold more values than the footer declares.

use std::io::{self, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use parquet::bloom_filter::Sbbf;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::{ChunkReader, Length, RowGroupReader};
use parquet::record::reader::RowIter;
use parquet::schema::types::Type;

use crate::draining;

/// A position in the file's bytes.
pub struct DrainingPages {
    bytes: Arc<Mutex<Vec<u8>>>,
    at: usize,
}

impl DrainingPages {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { bytes: Arc::new(Mutex::new(bytes)), at: 0 }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<u8>> {
        self.bytes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Length for DrainingPages {
    fn len(&self) -> u64 {
        self.lock().len() as u64
    }
}

impl ChunkReader for DrainingPages {
    type T = Self;

    fn get_read(&self, start: u64) -> Result<Self> {
        Ok(Self { bytes: Arc::clone(&self.bytes), at: start as usize })
    }

    /// Each page is asked for once, because no two column chunks may overlap.
    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        let (mut bytes, range) =
            (self.lock(), start as usize..(start as usize).saturating_add(length));
        let page = bytes.get(range.clone()).ok_or_else(|| flaw("a page lies past the end"))?;
        let page = Bytes::copy_from_slice(page);
        draining::release(&mut bytes, range);
        Ok(page)
    }
}

impl Read for DrainingPages {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.lock().get(self.at..).unwrap_or_default().read(into)?;
        self.at += count;
        Ok(count)
    }
}

pub fn flaw(what: &str) -> ParquetError {
    ParquetError::General(what.into())
}

/// Memory is reserved by the footer's counts, and a few bytes of a page can claim billions more.
pub struct CheckedGroup<'a>(pub Box<dyn RowGroupReader + 'a>);

impl RowGroupReader for CheckedGroup<'_> {
    fn metadata(&self) -> &RowGroupMetaData {
        self.0.metadata()
    }

    fn num_columns(&self) -> usize {
        self.0.num_columns()
    }

    fn get_column_page_reader(&self, leaf: usize) -> Result<Box<dyn PageReader>> {
        let values_left = self.metadata().column(leaf).num_values();
        Ok(Box::new(CheckedPages { pages: self.0.get_column_page_reader(leaf)?, values_left }))
    }

    fn get_column_bloom_filter(&self, _: usize) -> Option<&Sbbf> {
        None
    }

    fn get_row_iter(&self, projection: Option<Type>) -> Result<RowIter<'_>> {
        RowIter::from_row_group(projection, self)
    }
}

struct CheckedPages {
    pages: Box<dyn PageReader>,
    values_left: i64,
}

impl PageReader for CheckedPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(page) = self.pages.get_next_page()? else { return Ok(None) };
        let values = i64::from(page.num_values());
        let fits = if page.is_dictionary_page() {
            values <= 8 * page.buffer().len() as i64
        } else {
            self.values_left -= values;
            self.values_left >= 0
        };
        if fits { Ok(Some(page)) } else { Err(flaw("a page claims too many values")) }
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.pages.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> Result<bool> {
        self.pages.at_record_boundary()
    }
}

impl Iterator for CheckedPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.get_next_page().transpose()
    }
}
