import { App } from 'aws-cdk-lib';
import { SearchIndexStack } from './stack';

const searchUrl = process.env.SEARCH_URL;
if (!searchUrl) throw new Error('Set SEARCH_URL to the URL of your index.');

new SearchIndexStack(new App(), 'SearchIndex', searchUrl);
