import { render } from 'preact';
import '../base.css';
import { connect } from '../run-state';
import { Dashboard } from './dashboard';
import './dashboard.css';

connect();
render(<Dashboard />, document.getElementById('rollscope-dashboard') ?? document.body);
